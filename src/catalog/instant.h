#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"

namespace postern {

/// A date or time for comparing. One with an offset is in UTC; one without is taken as written.
using Instant = std::chrono::sys_time<std::chrono::microseconds>;

/// Reads ISO 8601 text, with "T" or a space, and the numbers that programs store for times:
/// YYYYMMDD, Julian days, and Unix seconds, milliseconds or microseconds, told apart by their size.
std::optional<Instant> instantOf(const Cell& cell);

enum class Bucket { Year, Quarter, Month, Week, Day };
constexpr std::array<std::string_view, 5> kBucketNames{"year", "quarter", "month", "week", "day"};

/// "2024", "2024-Q1", "2024-03", or a date; a week is named by its Monday.
std::string bucketOf(Instant instant, Bucket bucket);

}  // namespace postern
