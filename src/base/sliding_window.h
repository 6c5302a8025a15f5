#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace postern {

/// One subject's recent events. It never admits more than the limit in any stretch of `length`.
class SlidingWindow {
 public:
  explicit SlidingWindow(std::chrono::seconds length) : length_(length) {}

  /// Counts `cost` events and returns zero, or returns how long to wait and counts nothing.
  [[nodiscard]] std::chrono::seconds admit(Time now, int64_t limit, int64_t cost);

  /// Forgets the events that have left the window, and counts the rest.
  int64_t totalAt(Time now);

  /// Whether it has nothing left to remember.
  bool isSpent(Time now) const { return slots_.empty() || slots_.back().latest + length_ <= now; }

  /// For each slot, its first and latest times and its count, all separated by spaces.
  std::string encode() const;
  static SlidingWindow decode(std::chrono::seconds length, std::string_view text);

 private:
  // Events within a second of each other share a slot, which leaves with the latest of them.
  struct Slot {
    Time first;
    Time latest;
    int64_t count;
  };

  std::chrono::seconds length_;
  std::deque<Slot> slots_;
  int64_t total_ = 0;
};

}  // namespace postern
