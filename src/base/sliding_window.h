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

  /// Returns whether every event has left the window.
  bool isSpent(Time now) const { return slots_.empty() || slots_.back().latest + length_ <= now; }

  /// Returns each slot's first time, latest time and count, all separated by spaces.
  std::string encode() const;
  static SlidingWindow decode(std::chrono::seconds length, std::string_view text);

 private:
  // Events within a second of each other share a slot, which expires with the latest of them.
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
