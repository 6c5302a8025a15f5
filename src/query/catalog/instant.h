#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/time_zone.h"
#include "base/value.h"

namespace postern {

/// A point in time, or the reading of a clock where a comment says so.
using Instant = std::chrono::sys_time<std::chrono::microseconds>;

/// A date or a time as it was written.
struct Moment {
  enum class Kind {
    Day,       ///< A date alone. In a comparison it stands for that whole day.
    Local,     ///< A time without an offset, which is a time in the deployment's zone.
    Absolute,  ///< A time with an offset, or a count from an epoch.
  };

  Kind kind;
  Instant written;  ///< The clock's reading, before `offset` is taken off.
  std::chrono::seconds offset{};

  /// The point in time. That of a day is its start.
  Instant instantIn(const TimeZone& zone) const;

  /// What the clocks of `zone` read at that point.
  Instant localIn(const TimeZone& zone) const;

  /// The moment as a date field means it. Drivers store a date as midnight with some offset, and
  /// that is the same date in every zone.
  Moment asDate() const;

  Moment nextDay() const { return {kind, written + std::chrono::days(1), offset}; }
};

/// What a column's numbers count. Ticks are .NET's: 100 ns of local time, from the year 1.
enum class TimeUnit { Seconds, Milliseconds, Microseconds, Ticks, Nanoseconds };

/// Finds the unit of a column from its numbers, since one number near 1970 cannot show it.
class UnitVote {
 public:
  void add(const Cell& cell);
  TimeUnit winner() const;

 private:
  std::array<int64_t, 5> votes_{};
};

/// Reads ISO 8601 text, with "T" or a space, and the numbers that programs store for times:
/// YYYYMMDD with or without hhmmss, Julian days, and counts of any TimeUnit. A number's size gives
/// its unit, unless `column_unit` is a finer one.
std::optional<Moment> momentOf(const Cell& cell, TimeUnit column_unit = TimeUnit::Seconds);

/// The same as a point in time, where the zone is UTC.
std::optional<Instant> instantOf(const Cell& cell);

/// The date in `zone` at that time, as "2024-03-31".
std::string localDate(Instant time, const TimeZone& zone);

enum class Bucket { Year, Quarter, Month, Week, Day };
constexpr std::array<std::string_view, 5> kBucketNames{"year", "quarter", "month", "week", "day"};

/// "2024", "2024-Q1", "2024-03", or a date, for a clock's reading. A week is named by its Monday.
std::string bucketOf(Instant instant, Bucket bucket);

}  // namespace postern
