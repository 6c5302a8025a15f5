#include "limits/rate_limiter.h"

namespace postern {

std::chrono::seconds RateLimiter::admit(const std::string& subject, int64_t limit, int64_t cost) {
  using namespace std::chrono_literals;
  const Time now = clock_.now();
  const std::lock_guard lock(mutex_);
  if (std::chrono::abs(now - last_sweep_) >= 10s) {
    last_sweep_ = now;
    for (auto entry = histories_.begin(); entry != histories_.end();) {
      expire(entry->second, now);
      entry = entry->second.slots.empty() ? histories_.erase(entry) : std::next(entry);
    }
  }
  if (histories_.size() >= most_subjects_ && !histories_.contains(subject)) return window_;

  History& history = histories_[subject];
  expire(history, now);
  if (int64_t excess = history.total + cost - limit; excess > 0) {
    for (const Slot& slot : history.slots) {
      excess -= slot.count;
      if (excess <= 0) return std::chrono::ceil<std::chrono::seconds>(slot.latest + window_ - now);
    }
    return window_;
  }
  if (history.slots.empty() || now - history.slots.back().first >= 1s) {
    history.slots.push_back({now, now, 0});
  }
  history.slots.back().latest = now;
  history.slots.back().count += cost;
  history.total += cost;
  return 0s;
}

void RateLimiter::expire(History& history, Time now) const {
  while (!history.slots.empty() && history.slots.front().latest + window_ <= now) {
    history.total -= history.slots.front().count;
    history.slots.pop_front();
  }
}

}  // namespace postern
