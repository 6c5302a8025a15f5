#pragma once

#include <map>
#include <mutex>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/sliding_window.h"

namespace postern {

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
