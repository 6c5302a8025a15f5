#include "query/catalog/instant.h"

#include <gtest/gtest.h>

namespace postern {
namespace {

std::string utcOf(const Cell& cell, const std::string& zone = "UTC",
                  TimeUnit unit = TimeUnit::Seconds) {
  const auto moment = momentOf(cell, unit);
  if (!moment) return "unreadable";
  const Instant instant = moment->instantIn(TimeZone::named(zone).value());
  return formatTime(std::chrono::floor<std::chrono::milliseconds>(instant));
}

TimeUnit unitOf(std::initializer_list<int64_t> numbers) {
  UnitVote vote;
  for (const int64_t number : numbers) vote.add(number);
  return vote.winner();
}

TEST(Moment, ReadsWhatDriversWrite) {
  for (const std::string_view text :
       {"2024-03-05 14:00:00", "2024-03-05T14:00:00.0000000", "2024-03-05 14:00:00.000 +00:00",
        "2024-03-05 15:00:00 +0100 CET", "2024-03-05 17:00:00 +0300 +03 m=+0.001",
        "2024-03-05T15:00+01:00[Europe/Oslo]", "2024-03-05 14:00:00 UTC"}) {
    EXPECT_EQ(utcOf(text), "2024-03-05T14:00:00.000Z") << text;
  }
  for (const std::string_view text : {"3/5/2024", "2024-02-30", "2024-03-05 14:00 +01 or so", ""})
    EXPECT_EQ(utcOf(text), "unreadable") << text;
}

TEST(Moment, TakesADayOrATimeWithoutAnOffsetAsLocal) {
  const auto in_new_york = [](std::string_view text) { return utcOf(text, "America/New_York"); };
  EXPECT_EQ(in_new_york("2024-03-10"), "2024-03-10T05:00:00.000Z");
  EXPECT_EQ(in_new_york("2024-03-11"), "2024-03-11T04:00:00.000Z");
  EXPECT_EQ(in_new_york("2024-03-10 02:30"), "2024-03-10T07:30:00.000Z");
  EXPECT_EQ(in_new_york("2024-03-10T12:00Z"), "2024-03-10T12:00:00.000Z");
  // That day began at one o'clock.
  EXPECT_EQ(utcOf(std::string_view("2018-11-04"), "America/Sao_Paulo"), "2018-11-04T03:00:00.000Z");
}

TEST(Moment, ReadsANumberNear1970InItsColumnsUnit) {
  EXPECT_EQ(utcOf(int64_t{1'728'000'000}), "2024-10-04T00:00:00.000Z");
  EXPECT_EQ(utcOf(int64_t{1'728'000'000}, "UTC", TimeUnit::Milliseconds),
            "1970-01-21T00:00:00.000Z");
}

TEST(Moment, KeepsRecentSecondsThatAnotherProgramWroteAmongMilliseconds) {
  EXPECT_EQ(utcOf(int64_t{1'777'629'600}, "UTC", TimeUnit::Milliseconds),
            "2026-05-01T10:00:00.000Z");
}

TEST(UnitVote, FindsMillisecondsFromTheYearsAround1970Alone) {
  EXPECT_EQ(unitOf({-52'704'000'000, 0, 86'400'000}), TimeUnit::Milliseconds);
}

TEST(UnitVote, IsNotMovedByAStrayNumberOrByNever) {
  EXPECT_EQ(unitOf({1'777'629'600, 1'777'629'601, 1'777'629'600'000}), TimeUnit::Seconds);
  EXPECT_EQ(unitOf({900'000'000, 253'402'300'799, 253'402'300'799}), TimeUnit::Seconds);
  EXPECT_EQ(utcOf(int64_t{253'402'300'799}).substr(0, 4), "9999");
}

}  // namespace
}  // namespace postern
