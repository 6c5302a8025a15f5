#pragma once

#include <atomic>

#include "base/worker_pool.h"
#include "limits/rate_limiter.h"
#include "state/store.h"

namespace postern {

/// Counts each caller's calls a minute: in memory, or in the store if other machines share that.
/// Thread-safe.
class CallLimiter {
 public:
  CallLimiter(Store& store, const Clock& clock);

  /// As RateLimiter::admit. If it fails, refuse the call.
  Async<Result<std::chrono::seconds>> admit(const std::string& subject, int64_t limit,
                                            int64_t cost);
  /// Whether one call was counted and is within the limit. If not, none was; ask `admit`.
  bool admitAtOnce(const std::string& subject, int64_t limit) {
    return !store_.isShared() && local_.admit(subject, limit).count() == 0;
  }

 private:
  Result<std::chrono::seconds> admitShared(const std::string& subject, int64_t limit, int64_t cost);

  Store& store_;
  const Clock& clock_;
  RateLimiter local_;
  std::atomic<int64_t> failures_ = 0;
  WorkerPool workers_;
};

/// Forgets the callers that have been quiet for a minute.
Status pruneCallUsage(Store& store, Time now);

}  // namespace postern
