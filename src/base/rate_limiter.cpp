#include "base/rate_limiter.h"

#include "base/text.h"

namespace postern {

int64_t SlidingWindow::totalAt(Time now) {
  // Nodes' clocks differ a little. A slot further ahead shows that the clock was set back, and
  // would otherwise stay until the clock had caught up.
  constexpr std::chrono::seconds kLargestSkew{5};
  for (auto slot = slots_.rbegin(); slot != slots_.rend() && slot->latest > now + kLargestSkew;
       ++slot)
    slot->first = slot->latest = now;
  for (; !slots_.empty() && slots_.front().latest + length_ <= now; slots_.pop_front())
    total_ -= slots_.front().count;
  return total_;
}

std::chrono::seconds SlidingWindow::admit(Time now, int64_t limit, int64_t cost) {
  using namespace std::chrono_literals;
  if (int64_t excess = totalAt(now) + cost - limit; excess > 0) {
    for (const Slot& slot : slots_) {
      excess -= slot.count;
      if (excess <= 0) return std::chrono::ceil<std::chrono::seconds>(slot.latest + length_ - now);
    }
    return length_;
  }
  if (slots_.empty() || now - slots_.back().first >= 1s) slots_.push_back({now, now, 0});
  // Another node's clock may be ahead of this one's.
  slots_.back().latest = std::max(slots_.back().latest, now);
  slots_.back().count += cost;
  total_ += cost;
  return 0s;
}

std::string SlidingWindow::encode() const {
  std::string text;
  for (const Slot& slot : slots_)
    text += fmt::format("{} {} {} ", unixMillis(slot.first), unixMillis(slot.latest), slot.count);
  return text;
}

SlidingWindow SlidingWindow::decode(std::chrono::seconds length, std::string_view text) {
  SlidingWindow window(length);
  const Strings words = split(text, ' ');
  const auto number = [&](size_t at) { return parseInteger(words[at]).value_or(0); };
  for (size_t at = 0; at + 2 < words.size(); at += 3) {
    window.slots_.push_back(
        {fromUnixMillis(number(at)), fromUnixMillis(number(at + 1)), number(at + 2)});
    window.total_ += window.slots_.back().count;
  }
  return window;
}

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
