#include "audit/trail.h"

#include <boost/asio/post.hpp>
#include <boost/asio/this_coro.hpp>

#include "audit/chain.h"
#include "base/log.h"

namespace postern {

Trail::Trail(Store& store, const Clock& clock)
    : store_(store), clock_(clock), writer_([this] { run(); }) {}

Trail::~Trail() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  writer_.join();
}

Async<Status> Trail::write(AuditRecord record) {
  Status outcome;
  const auto loop = co_await boost::asio::this_coro::executor;
  const std::function<void(Resume)> enqueue = [&](Resume resume) {
    const std::lock_guard lock(mutex_);
    record.time = clock_.now();
    records_.push_back(std::move(record));
    waiters_.push_back({&outcome, std::move(resume)});
    // Behind the requests that the loop has in hand, so that their records join the group.
    if (!std::exchange(is_closing_, true)) boost::asio::post(loop, [this] { closeGroup(); });
  };
  co_await suspend(enqueue);
  co_return outcome;
}

void Trail::closeGroup() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = false;
    if (waiters_.empty() || (is_busy_ && std::ssize(waiters_) < 2 * expected_)) return;
    is_due_ = true;
  }
  wake_.notify_one();
}

Async<Status> Trail::writeRefusal(AuditRecord record, std::string origin) {
  {
    const std::lock_guard lock(mutex_);
    Tally& tally = tallies_[origin];
    if (tally.seen++ == 0) tally.since = clock_.now();
    if (tally.seen > kRefusalsPerMinute) {
      tally.summary = std::move(record);
      co_return Status();
    }
  }
  co_return co_await write(std::move(record));
}

void Trail::closeTallies(Time started_before) {
  for (auto entry = tallies_.begin(); entry != tallies_.end();) {
    Tally& tally = entry->second;
    if (tally.since > started_before) {
      ++entry;
      continue;
    }
    if (tally.seen > kRefusalsPerMinute) {
      tally.summary.time = clock_.now();
      tally.summary.count = tally.seen - kRefusalsPerMinute;
      records_.push_back(std::move(tally.summary));
    }
    entry = tallies_.erase(entry);
  }
}

void Trail::run() {
  using namespace std::chrono_literals;
  Deadline next_tick = std::chrono::steady_clock::now() + 1s;
  bool unsynced = false;
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, is_busy_ ? std::chrono::steady_clock::now() + 1ms : next_tick,
                     [this] { return stopping_ || is_due_; });
    is_due_ = false;
    last = stopping_;
    const bool tick = last || std::chrono::steady_clock::now() >= next_tick;
    if (tick) {
      next_tick = std::chrono::steady_clock::now() + 1s;
      closeTallies(last ? Time::max() : clock_.now() - 1min);
    }
    is_busy_ = !records_.empty();
    const auto records = std::exchange(records_, {});
    const auto waiters = std::exchange(waiters_, {});
    lock.unlock();

    if (!records.empty()) {
      Status outcome = store_.transact(Access::WriteBuffered, [&](Transaction& writing) {
        return appendAudit(writing, records);
      });
      if (!outcome) {
        logFault("writing the audit trail", outcome.error());
        outcome = fail(Code::NotRecorded, "The audit trail cannot be written. Try again later.");
      }
      unsynced = true;
      for (const auto& waiter : waiters) {
        *waiter.outcome = outcome;
        waiter.resume();
      }
    }
    if (tick && std::exchange(unsynced, false)) {
      if (const Status synced = store_.flush(); !synced)
        logFault("syncing the trail", synced.error());
    }
  }
}

}  // namespace postern
