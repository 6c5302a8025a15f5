#include "base/worker_pool.h"

#include <exception>

#include "base/log.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kSpareThreadsKeptFor{5};

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (auto& thread : threads_) thread.join();
  if (retired_.joinable()) retired_.join();
}

Async<void> WorkerPool::run(std::string lane, std::function<void()> job, std::string group) {
  std::exception_ptr thrown;
  const LogFields* fields = LogScope::current();
  const std::function<void(Resume)> start = [&](Resume resume) {
    const auto work = [&, resume = std::move(resume)] {
      try {
        const LogScope scope(fields);
        job();
      } catch (...) {
        thrown = std::current_exception();
      }
      resume();
    };
    const std::lock_guard lock(mutex_);
    enter({{std::move(lane), std::move(group)}, work}, 0);
  };
  co_await suspend(start);
  if (thrown) std::rethrow_exception(thrown);
}

void WorkerPool::enter(Job job, size_t first_limit) {
  for (size_t limit = first_limit; limit < limits_.size(); ++limit) {
    Queue& queue = limits_[limit].queues[job.queues[limit]];
    if (queue.admitted == limits_[limit].width) return queue.waiting.push_back(std::move(job));
    ++queue.admitted;
  }
  ready_.push_back(std::move(job));
  if (ready_.size() >= idle_) all_needed_at_ = std::chrono::steady_clock::now();
  if (ready_.size() > idle_ && threads_.size() < most_threads_ && !stopping_)
    threads_.emplace_back([this] { work(); });
  wake_.notify_one();
}

// Gives a finished job's place in its lane and its group to the first job that waits for each.
void WorkerPool::leave(const Job& job) {
  for (size_t limit = limits_.size(); limit-- > 0;) {
    Queue& queue = limits_[limit].queues.at(job.queues[limit]);
    if (!queue.waiting.empty()) {
      Job next = std::move(queue.waiting.front());
      queue.waiting.pop_front();
      enter(std::move(next), limit + 1);
    } else if (--queue.admitted == 0) {
      limits_[limit].queues.erase(job.queues[limit]);
    }
  }
}

void WorkerPool::retire() {
  const auto own = std::find_if(threads_.begin(), threads_.end(), [](const std::thread& thread) {
    return thread.get_id() == std::this_thread::get_id();
  });
  if (retired_.joinable()) retired_.join();
  retired_ = std::move(*own);
  threads_.erase(own);
}

void WorkerPool::work() {
  std::unique_lock lock(mutex_);
  ++idle_;
  while (true) {
    const Deadline spare_from = all_needed_at_ + kSpareThreadsKeptFor;
    wake_.wait_until(lock, spare_from, [this] { return stopping_ || !ready_.empty(); });
    if (ready_.empty() && !stopping_ && spare_from != all_needed_at_ + kSpareThreadsKeptFor)
      continue;
    --idle_;
    if (ready_.empty()) return stopping_ ? void() : retire();
    Job job = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    std::exchange(job.work, nullptr)();
    lock.lock();
    ++idle_;
    leave(job);
  }
}

}  // namespace postern
