#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "base/rate_limiter.h"
#include "base/worker_pool.h"
#include "state/store.h"

namespace postern {

/// Counts each caller's calls in the last minute. The counts are in memory while this is the only
/// server, and in the state while there are others. Thread-safe.
class CallLimiter {
 public:
  /// If another server uses the same SQLite state, this waits for it to hand over its counts.
  CallLimiter(Store& store, const Clock& clock);

  /// Counts `cost` calls and returns zero, or counts none and returns how long the caller must
  /// wait. If this fails, the call must be refused.
  Async<Result<std::chrono::seconds>> admit(const std::string& subject, int64_t limit,
                                            int64_t cost);
  /// Counts one call if it is within the limit and that needs no waiting. If it returns false,
  /// nothing was counted: call `admit`.
  bool admitAtOnce(const std::string& subject, int64_t limit) {
    return !counts_in_store_ && local_.admit(subject, limit).count() == 0;
  }

 private:
  Result<std::chrono::seconds> admitShared(const std::string& subject, int64_t limit, int64_t cost);
  Status changeWindow(Transaction& writing, const std::string& subject,
                      const std::function<void(SlidingWindow&, Time)>& change);
  void lookForOtherServers();

  Store& store_;
  const Clock& clock_;
  RateLimiter local_;
  std::atomic<int64_t> failures_ = 0;
  std::atomic<bool> counts_in_store_;
  WorkerPool workers_;
  std::jthread watcher_;
};

/// Deletes the stored counts of callers who have been quiet for a minute.
Status pruneCallUsage(Store& store, Time now);

}  // namespace postern
