#include "state/revision_lease.h"

#include <thread>

namespace postern {

Result<int64_t> RevisionLease::revision() {
  if (auto known = cachedRevision()) return std::move(*known);
  const std::lock_guard asking(asking_mutex_);
  if (auto known = cachedRevision()) return std::move(*known);
  const Deadline asked = std::chrono::steady_clock::now();
  Result<int64_t> number = ask_();
  const std::lock_guard lock(mutex_);
  // A failure is cached too, so that the threads that queued behind it do not each wait again.
  trusted_until_ = (number ? asked : std::chrono::steady_clock::now()) + length_;
  return revision_ = std::move(number);
}

std::optional<Result<int64_t>> RevisionLease::cachedRevision() {
  const std::lock_guard lock(mutex_);
  if (std::chrono::steady_clock::now() >= trusted_until_) return {};
  return revision_;
}

void RevisionLease::renew(int64_t revision, Deadline asked) {
  const std::lock_guard lock(mutex_);
  if (revision_ && *revision_ == revision)
    trusted_until_ = std::max(trusted_until_, asked + length_);
}

void RevisionLease::waitForExpiry() const { std::this_thread::sleep_for(length_); }

}  // namespace postern
