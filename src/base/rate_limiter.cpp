#include "base/rate_limiter.h"

namespace postern {

std::chrono::seconds RateLimiter::admit(const std::string& subject, int64_t limit, int64_t cost) {
  using namespace std::chrono_literals;
  const Time now = clock_.steady();
  const std::lock_guard lock(mutex_);
  if (std::chrono::abs(now - last_sweep_) >= 10s) {
    last_sweep_ = now;
    erase_if(histories_, [&](const auto& entry) { return entry.second.isSpent(now); });
  }
  if (histories_.size() >= most_subjects_ && !histories_.contains(subject)) return window_;
  return histories_.try_emplace(subject, window_).first->second.admit(now, limit, cost);
}

std::map<std::string, SlidingWindow> RateLimiter::windows() {
  const std::lock_guard lock(mutex_);
  return {histories_.begin(), histories_.end()};
}

}  // namespace postern
