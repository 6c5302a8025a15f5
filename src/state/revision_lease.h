#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "base/result.h"

namespace postern {

/// Caches a store's revision, so that most requests need not read it. A process trusts a reading
/// for `length` after it asked, and a writer that changes the revision waits that long before it
/// returns. By then no process trusts the old revision. Thread-safe.
class RevisionLease {
 public:
  RevisionLease(std::chrono::milliseconds length, std::function<Result<int64_t>()> ask)
      : length_(length), ask_(std::move(ask)) {}

  /// Returns the revision, and blocks to read it if the lease has expired.
  Result<int64_t> revision();
  std::optional<Result<int64_t>> cachedRevision();

  /// Extends the lease with a revision that was read in a transaction that began after `asked`.
  void renew(int64_t revision, Deadline asked);

  /// Sleeps until every process's lease has expired. A writer calls it after it changes the
  /// revision.
  void waitForExpiry() const;

 private:
  const std::chrono::milliseconds length_;
  const std::function<Result<int64_t>()> ask_;
  std::mutex asking_mutex_;
  std::mutex mutex_;
  Result<int64_t> revision_ = 0;
  Deadline trusted_until_;
};

}  // namespace postern
