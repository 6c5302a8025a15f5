#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers, dates and flags as people and spreadsheets write them. Text must be UTF-8.
namespace postern {

/// With accents composed, and without the spaces or NULs around it.
std::string tidyText(std::string_view text);

/// A number without its sign and currency. Its digits are still as they were written.
struct WrittenNumber {
  bool is_negative = false;
  std::string digits;
  std::string currency;
};
std::optional<WrittenNumber> splitNumber(std::string_view text);

/// As "-1234.5", if it is a number when `decimal_mark` is '.', or when it is ','.
std::optional<std::string> plainNumber(const WrittenNumber& number, char decimal_mark);

struct WrittenDate {
  std::string iso;  ///< With a time and an offset only if they were written.
  bool has_short_year = false;
  bool is_serial = false;  ///< It was a spreadsheet's count of days.

  bool operator==(const WrittenDate&) const = default;
};

/// A year of two digits is the latest that is at most ten years after `this_year`.
std::optional<WrittenDate> readDate(std::string_view text, bool is_day_first, int this_year);

std::optional<bool> readFlag(std::string_view text);

/// Such as "N/A", where text is not what is wanted.
bool meansNothing(std::string_view text);

}  // namespace postern
