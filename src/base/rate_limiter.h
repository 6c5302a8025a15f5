#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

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

/// Counts events by subject over a sliding window, in memory. Thread-safe. It fails closed: when
/// `most_subjects` are being counted, a new one is refused.
class RateLimiter {
 public:
  RateLimiter(const Clock& clock, std::chrono::seconds window, size_t most_subjects = 100'000)
      : clock_(clock), window_(window), most_subjects_(most_subjects) {}

  /// Counts `cost` events and returns zero, or returns how long to wait and counts nothing.
  [[nodiscard]] std::chrono::seconds admit(const std::string& subject, int64_t limit,
                                           int64_t cost = 1);

  /// Returns a copy of each subject's window. Its times are those of the steady clock.
  std::map<std::string, SlidingWindow> windows();

 private:
  const Clock& clock_;
  const std::chrono::seconds window_;
  const size_t most_subjects_;
  std::mutex mutex_;
  boost::unordered_flat_map<std::string, SlidingWindow> histories_;
  Time last_sweep_;
};

}  // namespace postern
