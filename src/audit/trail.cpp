#include "audit/trail.h"

#include <boost/asio/this_coro.hpp>

#include "audit/chain.h"
#include "base/log.h"

namespace postern {
namespace {

// A commit costs as much as ten records, so larger batches would gain little.
constexpr size_t kEnoughForACommit = 64;

}  // namespace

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

Async<Status> Trail::write(AuditRecord& record) {
  Status outcome;
  const auto loop = co_await boost::asio::this_coro::executor;
  const std::function<void(Resume)> enqueue = [&](Resume resume) {
    {
      const std::lock_guard lock(mutex_);
      record.time = clock_.now();
      waiting_.records.push_back(encodeRecord(record));
      waiting_.waiters.push_back({&outcome, std::move(resume)});
      if (std::exchange(is_gathering_, true)) return;
    }
    whenGathered(
        loop, [this] { return gathered(); }, kEnoughForACommit, [this] { closeBatch(); });
  };
  co_await suspend(enqueue);
  co_return outcome;
}

size_t Trail::gathered() {
  const std::lock_guard lock(mutex_);
  return waiting_.records.size();
}

void Trail::closeBatch() {
  if (const std::unique_lock commit_lock(committing_, std::try_to_lock); commit_lock) {
    Batch group = takeBatch();
    if (group.records.empty()) return;
    const auto append = [&](Transaction& writing) { return appendEncoded(writing, group.records); };
    if (store_.tryWriteWithoutWaiting(append)) return answer(group, {});
    putBack(std::move(group));
  }
  {
    const std::lock_guard lock(mutex_);
    is_gathering_ = false;
    is_due_ = true;
  }
  wake_.notify_one();
}

Trail::Batch Trail::takeBatch() {
  const std::lock_guard lock(mutex_);
  is_gathering_ = false;
  return std::exchange(waiting_, {});
}

void Trail::putBack(Batch group) {
  const std::lock_guard lock(mutex_);
  std::ranges::move(waiting_.records, std::back_inserter(group.records));
  std::ranges::move(waiting_.waiters, std::back_inserter(group.waiters));
  waiting_ = std::move(group);
}

void Trail::answer(const Batch& group, const Status& outcome) {
  for (const Waiter& waiter : group.waiters) {
    *waiter.outcome = outcome;
    waiter.resume();
  }
  const std::lock_guard lock(mutex_);
  is_unsynced_ = true;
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
  co_return co_await write(record);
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
      waiting_.records.push_back(encodeRecord(tally.summary));
    }
    entry = tallies_.erase(entry);
  }
}

void Trail::commitOnThread() {
  const std::lock_guard commit_lock(committing_);
  const Batch group = takeBatch();
  if (group.records.empty()) return;
  Status outcome = store_.transact(Access::WriteBuffered, [&](Transaction& writing) {
    return appendEncoded(writing, group.records);
  });
  if (!outcome) {
    logFault("writing the audit trail", outcome.error());
    outcome = fail(Code::NotRecorded, "The audit trail cannot be written. Try again later.");
  }
  answer(group, outcome);
}

void Trail::run() {
  using namespace std::chrono_literals;
  Deadline next_tick = std::chrono::steady_clock::now() + 1s;
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, next_tick, [this] { return stopping_ || is_due_; });
    is_due_ = false;
    last = stopping_;
    const bool tick = last || std::chrono::steady_clock::now() >= next_tick;
    if (tick) {
      next_tick = std::chrono::steady_clock::now() + 1s;
      closeTallies(last ? Time::max() : clock_.now() - 1min);
    }
    lock.unlock();
    commitOnThread();
    lock.lock();
    if (!tick || !std::exchange(is_unsynced_, false)) continue;
    lock.unlock();
    if (const Status synced = store_.flush(); !synced)
      logFault("syncing the trail", synced.error());
  }
}

}  // namespace postern
