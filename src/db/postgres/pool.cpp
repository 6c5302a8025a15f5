#include "db/postgres/pool.h"

#include <future>

namespace postern {

PgPool::Lease::Lease(std::shared_ptr<PgPool> pool, std::string holder)
    : pool_(std::move(pool)), holder_(std::move(holder)) {
  connection = pool_->takeSpare();
}

PgPool::Lease::~Lease() {
  if (connection && !connection->isReusable()) connection.reset();
  pool_->release(holder_, std::move(connection));
}

Async<PgPool::LeasePtr> PgPool::lease(std::string holder) {
  if (!tryAdmit(holder)) {
    const std::function<void(Resume)> wait = [&](Resume resume) {
      await({holder, std::move(resume)});
    };
    co_await suspend(wait);
  }
  co_return std::make_unique<Lease>(shared_from_this(), std::move(holder));
}

PgPool::LeasePtr PgPool::leaseBlocking(const std::string& holder) {
  if (!tryAdmit(holder)) {
    const auto admitted = std::make_shared<std::promise<void>>();
    const std::future<void> has_come = admitted->get_future();
    await({holder, [admitted] { admitted->set_value(); }});
    has_come.wait();
  }
  auto lease = std::make_unique<Lease>(shared_from_this(), holder);
  while (lease->connection && lease->connection->wasClosed()) lease->connection = takeSpare();
  return lease;
}

void PgPool::resize(size_t size) {
  const std::lock_guard lock(mutex_);
  size_ = size;
  while (spares_.size() > size_) spares_.pop_front();
}

void PgPool::dropWaiters() {
  std::list<Waiter> dropped;  // It is destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  dropped.swap(waiters_);
}

void PgPool::closeIdle(Deadline since) {
  const std::lock_guard lock(mutex_);
  while (!spares_.empty() && spares_.front().since < since) spares_.pop_front();
}

bool PgPool::admit(const std::string& holder) {
  if (leased_ >= size_) return false;
  size_t& held = by_holder_[holder];
  if (held >= std::max<size_t>(size_ * 3 / 4, 1)) return false;
  ++held;
  ++leased_;
  return true;
}

bool PgPool::tryAdmit(const std::string& holder) {
  const std::lock_guard lock(mutex_);
  return admit(holder);
}

void PgPool::await(Waiter waiter) {
  const std::lock_guard lock(mutex_);
  admit(waiter.holder) ? waiter.wake() : waiters_.push_back(std::move(waiter));
}

std::unique_ptr<PgConnection> PgPool::takeSpare() {
  const std::lock_guard lock(mutex_);
  if (spares_.empty()) return nullptr;
  auto connection = std::move(spares_.back().connection);
  spares_.pop_back();
  return connection;
}

void PgPool::release(const std::string& holder, std::unique_ptr<PgConnection> connection) {
  const std::lock_guard lock(mutex_);
  --leased_;
  if (--by_holder_[holder] == 0) by_holder_.erase(holder);
  // Spares do not count against the size here, since newly admitted holders are about to take them.
  if (connection && leased_ < size_)
    spares_.push_back({std::move(connection), std::chrono::steady_clock::now()});
  for (auto waiter = waiters_.begin(); waiter != waiters_.end() && leased_ < size_;) {
    if (admit(waiter->holder)) {
      waiter->wake();
      waiter = waiters_.erase(waiter);
    } else {
      ++waiter;
    }
  }
}

}  // namespace postern
