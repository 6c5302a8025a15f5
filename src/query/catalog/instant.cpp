#include "query/catalog/instant.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

namespace postern {
namespace {

namespace chrono = std::chrono;

// Parses ISO 8601. It runs for every row of a scan, for which the stream parsers are too slow.
class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  std::optional<Moment> read() {
    const int year = digits(4, 9999);
    expect('-');
    const int month = digits(2, 12);
    expect('-');
    const chrono::year_month_day date = chrono::year(year) / month / digits(2, 31);
    Moment moment{Moment::Kind::Day, chrono::sys_days(date)};
    if (skip('T') || skip(' ')) {
      moment.written += timeOfDay();
      const auto ahead = offset();
      moment.kind = ahead ? Moment::Kind::Absolute : Moment::Kind::Local;
      moment.offset = ahead.value_or(chrono::seconds());
    }
    if (failed_ || !date.ok() || !rest_.empty()) return {};
    return moment;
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

  std::optional<chrono::seconds> offset() {
    skip(' ');
    const int sign = skip('+') ? 1 : skip('-') ? -1 : 0;
    if (sign == 0) {
      if (rest_ != "Z" && rest_ != "UTC" && rest_ != "GMT" && rest_ != "Z[UTC]") return {};
      rest_ = {};
      return chrono::seconds();
    }
    chrono::seconds amount = chrono::hours(digits(2, 23));
    if (skip(':') || atDigit()) amount += chrono::minutes(digits(2, 59));
    if (skip(':')) amount += chrono::seconds(digits(2, 59));
    skipZoneName();
    return sign * amount;
  }

  // After the offset, Java writes "[Europe/Oslo]", and Go " CET" or " +03" and perhaps " m=+0.01".
  void skipZoneName() {
    const std::string_view name = rest_.substr(0, rest_.find(" m="));
    const bool is_abbreviation = name.size() > 3 && name.size() < 8 && name[0] == ' ' &&
                                 name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ+-0123456789",
                                                        1) == std::string_view::npos;
    if (is_abbreviation || (rest_.starts_with('[') && rest_.ends_with(']'))) rest_ = {};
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

// A stored number. This type holds every 64-bit integer exactly.
using Count = long double;

constexpr std::array<Count, 5> kCountsInSecond{1, 1e3, 1e6, 1e7, 1e9};
constexpr Count kSecondsFromYearOneTo1970 = 62'135'596'800;

std::optional<Count> countIn(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return Count(*integer);
  const auto* real = std::get_if<double>(&cell);
  return real != nullptr && std::abs(*real) < 9e18 ? std::optional<Count>(*real) : std::nullopt;
}

Count unixSecondsOf(Count count, TimeUnit unit) {
  return count / kCountsInSecond.at(size_t(unit)) -
         (unit == TimeUnit::Ticks ? kSecondsFromYearOneTo1970 : 0);
}

// Programs write "never" as a time in the year 9999, which looks like a count of a finer unit.
bool isInYear9999(Count count, TimeUnit unit) {
  const Count seconds = unixSecondsOf(count, unit);
  return seconds >= 253'370'764'800 && seconds < 253'402'387'200;
}

TimeUnit unitBySize(Count count) {
  const Count size = std::abs(count);
  if (size < 1e11 || isInYear9999(count, TimeUnit::Seconds)) return TimeUnit::Seconds;
  if (size < 1e14 || isInYear9999(count, TimeUnit::Milliseconds)) return TimeUnit::Milliseconds;
  if (size < 1e17) return TimeUnit::Microseconds;
  const bool is_ticks_from_1800_to_2200 = count > 5.67e17 && count < 6.94e17;
  return is_ticks_from_1800_to_2200 || isInYear9999(count, TimeUnit::Ticks) ? TimeUnit::Ticks
                                                                            : TimeUnit::Nanoseconds;
}

Moment momentOfCount(Count count, TimeUnit unit) {
  return {unit == TimeUnit::Ticks ? Moment::Kind::Local : Moment::Kind::Absolute,
          Instant(chrono::microseconds(std::llround(unixSecondsOf(count, unit) * 1e6)))};
}

// Reads a number such as 20240131, or a Julian day of the years 0 to 9999 to the millisecond.
std::optional<Moment> momentOfDayNumber(Count number) {
  constexpr Count kUnixEpochInJulianDays = 2440587.5;
  if (number > 1721059 && number < 5373485)
    return momentOfCount(std::round((number - kUnixEpochInJulianDays) * 86'400'000),
                         TimeUnit::Milliseconds);
  if (number <= 19'000'000 || number >= 22'000'000 || number != std::floor(number)) return {};
  const auto digits = int(number);
  const auto date = chrono::year(digits / 10'000) / (digits / 100 % 100) / (digits % 100);
  if (!date.ok()) return {};
  return Moment{Moment::Kind::Day, chrono::sys_days(date)};
}

// Reads a number such as 20240131143000.
std::optional<Moment> momentOfDigits(Count number) {
  const auto day = momentOfDayNumber(std::floor(number / 1'000'000));
  if (!day || day->kind != Moment::Kind::Day || number != std::floor(number)) return {};
  const auto digits = int(std::fmod(number, 1'000'000));
  const chrono::hours hours(digits / 10'000);
  const chrono::minutes minutes(digits / 100 % 100);
  const chrono::seconds seconds(digits % 100);
  if (hours.count() > 23 || minutes.count() > 59 || seconds.count() > 59) return {};
  return Moment{Moment::Kind::Local, day->written + hours + minutes + seconds};
}

std::optional<Moment> momentOfNumber(Count number, TimeUnit column_unit) {
  if (const auto spelled = momentOfDigits(number)) return spelled;
  // A year, or a count of days as Excel keeps, is far likelier than an odd time of 1 January 1970.
  if (column_unit == TimeUnit::Seconds && std::abs(number) < 100'000 &&
      std::fmod(number, 1800) != 0)
    return {};
  const TimeUnit own_unit = unitBySize(number);
  const auto day = momentOfDayNumber(number);
  const Moment alone = day ? *day : momentOfCount(number, own_unit);
  if (column_unit <= own_unit) return alone;
  // A second program may have written to the column in its own unit. Its numbers are likely times
  // by themselves, and in the column's unit they are odd seconds of January 1970.
  const Count seconds = unixSecondsOf(number, own_unit);
  const bool is_likely_alone = day || (seconds >= 1e9 && seconds < 2.2e9);
  if (is_likely_alone && std::fmod(unixSecondsOf(number, column_unit), 60) != 0) return alone;
  return momentOfCount(number, column_unit);
}

}  // namespace

Instant Moment::instantIn(const TimeZone& zone) const {
  return written - (kind == Kind::Absolute
                        ? offset
                        : zone.offsetOfLocal(chrono::floor<chrono::seconds>(written)));
}

Instant Moment::localIn(const TimeZone& zone) const {
  if (kind != Kind::Absolute) return written;
  const Instant instant = written - offset;
  return instant + zone.offsetAt(chrono::floor<chrono::seconds>(instant));
}

Moment Moment::asDate() const {
  const bool is_midnight = written == chrono::floor<chrono::days>(written);
  return kind == Kind::Absolute && is_midnight ? Moment{Kind::Local, written} : *this;
}

Moment Moment::withOffsetOf(const TimeZone& zone) const {
  if (kind != Kind::Local) return *this;
  return {Kind::Absolute, written, zone.offsetOfLocal(chrono::floor<chrono::seconds>(written))};
}

Instant Moment::readingIn(const TimeZone& stored, const TimeZone& own) const {
  return stored == own ? localIn(own) : Moment{Kind::Absolute, instantIn(own)}.localIn(stored);
}

void UnitVote::add(const Cell& cell) {
  const auto count = countIn(cell);
  if (!count || momentOfDigits(*count)) return;
  TimeUnit unit = unitBySize(*count);
  if (unit != TimeUnit::Ticks && isInYear9999(*count, unit)) return;
  if (unit <= TimeUnit::Microseconds) {
    // A time after 2286 or before 1653 is more likely one near 1970, in the next finer unit. Most
    // counts of that unit end in 000, so a small one that does could be of either.
    const Count seconds = unixSecondsOf(*count, unit);
    const bool is_round = std::fmod(*count, 1000) == 0;
    if (seconds >= 1e10 || (seconds <= -1e10 && is_round)) {
      unit = unit == TimeUnit::Microseconds ? TimeUnit::Nanoseconds : TimeUnit(int(unit) + 1);
    } else if (is_round && unit == TimeUnit::Seconds) {
      return;
    }
  }
  ++votes_.at(size_t(unit));
}

TimeUnit UnitVote::winner() const {
  const auto most = std::max_element(votes_.rbegin(), votes_.rend());  // A tie goes to the finer.
  return *most == 0 ? TimeUnit::Seconds : TimeUnit(votes_.rend() - most - 1);
}

std::optional<Moment> momentOf(const Cell& cell, TimeUnit column_unit) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) return IsoReader(*text).read();
  const auto count = countIn(cell);
  if (!count) return {};
  return momentOfNumber(*count, column_unit);
}

std::optional<Instant> instantOf(const Cell& cell) {
  const auto moment = momentOf(cell);
  if (!moment) return {};
  return moment->written - moment->offset;
}

std::string localDate(Instant time, const TimeZone& zone) {
  return bucketOf(Moment{Moment::Kind::Absolute, time}.localIn(zone), Bucket::Day);
}

std::string formatReading(Instant reading, char separator) {
  const chrono::hh_mm_ss time(reading - chrono::floor<chrono::days>(reading));
  std::string fraction = fmt::format(".{:06}", time.subseconds().count());
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return fmt::format("{}{}{:02}:{:02}:{:02}{}", bucketOf(reading, Bucket::Day), separator,
                     time.hours().count(), time.minutes().count(), time.seconds().count(),
                     fraction);
}

std::string formatInZone(const Moment& moment, const TimeZone& zone) {
  const Instant local = moment.localIn(zone);
  const chrono::hh_mm_ss ahead(chrono::floor<chrono::seconds>(local - moment.instantIn(zone)));
  const int64_t odd_seconds = ahead.seconds().count();
  return fmt::format("{}{}{:02}:{:02}{}", formatReading(local), ahead.is_negative() ? '-' : '+',
                     ahead.hours().count(), ahead.minutes().count(),
                     odd_seconds == 0 ? "" : fmt::format(":{:02}", odd_seconds));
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
