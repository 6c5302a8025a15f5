#pragma once

#include <optional>
#include <string>
#include <string_view>

// Reads numbers, dates and flags as people and spreadsheets write them. Text must be UTF-8.
namespace postern {

/// Returns the text with its accents composed, and without the spaces or NULs around it.
std::string tidyText(std::string_view text);

/// A number split into its sign, its currency and its digits as they were written.
struct WrittenNumber {
  bool is_negative = false;
  std::string digits;
  std::string currency;
};
std::optional<WrittenNumber> splitNumber(std::string_view text);

/// Returns the number in the form "-1234.5", if it can be read with `decimal_mark`, which is '.' or
/// ','.
std::optional<std::string> plainNumber(const WrittenNumber& number, char decimal_mark);

struct WrittenDate {
  std::string iso;  ///< It has a time and an offset only if they were written.
  bool has_short_year = false;
  bool is_serial = false;  ///< It was a spreadsheet's count of days.

  bool operator==(const WrittenDate&) const = default;
};

/// Reads a date, which may have a time. A two-digit year is the latest one that is at most ten
/// years after `this_year`.
std::optional<WrittenDate> readDate(std::string_view text, bool is_day_first, int this_year);

std::optional<bool> readFlag(std::string_view text);

/// Returns whether a cell stands for no value, as "N/A" does. Do not ask this of a text field.
bool meansNothing(std::string_view text);

}  // namespace postern
