#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/time_zone.h"
#include "base/value.h"

namespace postern {

/// A point in time. A value that is called a reading is instead what a clock shows, in no zone.
using Instant = std::chrono::sys_time<std::chrono::microseconds>;

/// A date or a time as it was written.
struct Moment {
  enum class Kind {
    Day,       ///< A date alone. In a comparison it stands for that whole day.
    Local,     ///< A time without an offset, whose zone the reader must supply.
    Absolute,  ///< A time with an offset, or a count from an epoch.
  };

  Kind kind;
  Instant written;  ///< The clock's reading, before `offset` is taken off.
  std::chrono::seconds offset{};

  /// Returns the point in time, taking a moment without an offset to be in `zone`. A day gives its
  /// start.
  Instant instantIn(const TimeZone& zone) const;

  /// Returns what the clocks of `zone` read. A moment without an offset is given as written.
  Instant localIn(const TimeZone& zone) const;

  /// Returns the moment as a date field means it. Drivers store a date as midnight with some
  /// offset, and that is the same date in every zone.
  Moment asDate() const;

  /// Returns a time without an offset as a time in `zone`. Any other moment is unchanged.
  Moment withOffsetOf(const TimeZone& zone) const;

  /// Returns what the clocks of `stored` read at this moment, which was written in `own`. A reading
  /// is kept as written where the zones are the same, even in an hour that the clocks skip.
  Instant readingIn(const TimeZone& stored, const TimeZone& own) const;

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

/// Reads a cell as momentOf does, and takes a time without an offset to be in UTC.
std::optional<Instant> instantOf(const Cell& cell);

/// Returns the date in `zone` at that time, as "2024-03-31".
std::string localDate(Instant time, const TimeZone& zone);

/// Returns a clock's reading as "2024-03-31T18:00:00", with any fraction of a second.
std::string formatReading(Instant reading, char separator = 'T');

/// Returns the moment as the clocks of `zone` show it, as in "2024-03-31T18:00:00-04:00".
std::string formatInZone(const Moment& moment, const TimeZone& zone);

/// A period by which `group_by` gathers dates.
enum class Bucket { Year, Quarter, Month, Week, Day };
constexpr std::array<std::string_view, 5> kBucketNames{"year", "quarter", "month", "week", "day"};

/// Returns the period of a clock's reading: "2024", "2024-Q1", "2024-03" or a date. A week is named
/// by its Monday.
std::string bucketOf(Instant instant, Bucket bucket);

}  // namespace postern
