#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "base/result.h"

namespace postern {

/// Spares most requests the reading of a store's revision. A process trusts a reading for `length`
/// after it asked, and a writer that changes the revision waits as long before it returns. By then
/// nobody trusts the old one. Thread-safe.
class RevisionLease {
 public:
  RevisionLease(std::chrono::milliseconds length, std::function<Result<int64_t>()> ask)
      : length_(length), ask_(std::move(ask)) {}

  /// Blocks if it must ask.
  Result<int64_t> revision();
  std::optional<Result<int64_t>> atHand();

  /// For whoever has read the revision anyway, in a transaction that began after `asked`.
  void renew(int64_t revision, Deadline asked);

  /// For a writer that has committed a new revision.
  void outlast() const;

 private:
  const std::chrono::milliseconds length_;
  const std::function<Result<int64_t>()> ask_;
  std::mutex asking_mutex_;
  std::mutex mutex_;
  Result<int64_t> revision_ = 0;
  Deadline trusted_until_;
};

}  // namespace postern
