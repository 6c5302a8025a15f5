#include "catalog/instant.h"

#include <cctype>
#include <cmath>

#include <fmt/core.h>

namespace postern {
namespace {

namespace chrono = std::chrono;

// This runs for every row of a scan, which rules out the stream parsers.
class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  std::optional<Instant> read() {
    const int year = digits(4, 9999);
    expect('-');
    const int month = digits(2, 12);
    expect('-');
    const chrono::year_month_day date = chrono::year(year) / month / digits(2, 31);
    Instant instant = chrono::sys_days(date);
    if (skip('T') || skip(' ')) {
      instant += timeOfDay();
      instant -= offset();
    }
    if (failed_ || !date.ok() || !rest_.empty()) return {};
    return instant;
  }

 private:
  chrono::microseconds timeOfDay() {
    chrono::microseconds time = chrono::hours(digits(2, 23));
    expect(':');
    time += chrono::minutes(digits(2, 59));
    if (skip(':')) time += chrono::seconds(digits(2, 60));
    if (skip('.')) {
      for (int weight = 100'000; atDigit(); weight /= 10)
        time += chrono::microseconds(digits(1, 9) * weight);
    }
    return time;
  }

  chrono::minutes offset() {
    skip(' ');
    const int sign = skip('+') ? 1 : skip('-') ? -1 : 0;
    if (sign == 0) {
      if (rest_ == "Z" || rest_ == "UTC") rest_ = {};
      return {};
    }
    chrono::minutes amount = chrono::hours(digits(2, 23));
    if (skip(':') || atDigit()) amount += chrono::minutes(digits(2, 59));
    if (rest_ == " UTC") rest_ = {};
    return sign * amount;
  }

  bool atDigit() const { return !rest_.empty() && std::isdigit((unsigned char)rest_[0]); }

  bool skip(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char wanted) { failed_ |= !skip(wanted); }

  int digits(int count, int most) {
    int value = 0;
    for (; count > 0 && atDigit(); --count, rest_.remove_prefix(1))
      value = value * 10 + (rest_[0] - '0');
    failed_ |= count > 0 || value > most;
    return value;
  }

  std::string_view rest_;
  bool failed_ = false;
};

std::optional<Instant> instantOfNumber(double number) {
  constexpr double kUnixEpochInJulianDays = 2440587.5;
  const double size = std::abs(number);
  if (!(size < 1e17)) return {};
  double micros = number;
  if (number > 1721059 && number < 5373485) {  // The years 0 to 9999, good to a millisecond.
    micros = std::round((number - kUnixEpochInJulianDays) * 86'400'000) * 1e3;
  } else if (size < 1e14) {
    micros *= size < 1e11 ? 1e6 : 1e3;
  }
  return Instant(chrono::microseconds(std::llround(micros)));
}

}  // namespace

std::optional<Instant> instantOf(const Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) return IsoReader(*text).read();
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    if (*integer > 19'000'000 && *integer < 22'000'000) {  // As 20240131.
      const auto date =
          chrono::year(int(*integer / 10'000)) / int(*integer / 100 % 100) / int(*integer % 100);
      if (date.ok()) return chrono::sys_days(date);
    }
    return instantOfNumber(double(*integer));
  }
  if (const auto* real = std::get_if<double>(&cell)) return instantOfNumber(*real);
  return {};
}

std::string bucketOf(Instant instant, Bucket bucket) {
  auto day = chrono::floor<chrono::days>(instant);
  if (bucket == Bucket::Week) day -= chrono::weekday(day) - chrono::Monday;
  const chrono::year_month_day date(day);
  const int year = int(date.year());
  const auto month = unsigned(date.month());
  switch (bucket) {
    case Bucket::Year:
      return fmt::format("{:04}", year);
    case Bucket::Quarter:
      return fmt::format("{:04}-Q{}", year, (month + 2) / 3);
    case Bucket::Month:
      return fmt::format("{:04}-{:02}", year, month);
    default:
      return fmt::format("{:04}-{:02}-{:02}", year, month, unsigned(date.day()));
  }
}

}  // namespace postern
