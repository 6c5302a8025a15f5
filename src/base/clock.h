#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace postern {

using Time = std::chrono::sys_time<std::chrono::milliseconds>;
using Deadline = std::chrono::steady_clock::time_point;

/// The source of wall time, which tests replace with one that they advance. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Time now() const = 0;

  /// Returns monotonic time, for measuring how long ago something was. All processes of one machine
  /// agree on it until the machine restarts. It means nothing on another machine.
  virtual Time steady() const { return now(); }
};

const Clock& systemClock();

inline int64_t unixMillis(Time time) { return time.time_since_epoch().count(); }
inline int64_t unixSeconds(Time time) { return unixMillis(time) / 1000; }
inline Time fromUnixMillis(int64_t millis) { return Time(std::chrono::milliseconds(millis)); }

/// Formats a time as in "2026-07-21T14:32:01.250Z".
std::string formatTime(Time time);

}  // namespace postern
