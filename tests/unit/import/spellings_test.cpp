#include "operations/import/spellings.h"

#include "support/basics.h"

namespace postern {
namespace {

// Returns the number that the text is with this decimal mark, or "none".
std::string numberOf(std::string_view text, char decimal_mark = '.') {
  const auto split = splitNumber(text);
  return split ? plainNumber(*split, decimal_mark).value_or("none") : "none";
}

// Returns the ISO form of a date that is read in 2026, or "none".
std::string dateOf(std::string_view text, bool is_day_first = true) {
  const auto date = readDate(text, is_day_first, 2026);
  return date ? date->iso : "none";
}

TEST(Spellings, DropsTheMarksBetweenGroupsOfDigits) {
  EXPECT_EQ(numberOf("1,234.50"), "1234.50");
  EXPECT_EQ(numberOf("1.234,50", ','), "1234.50");
  EXPECT_EQ(numberOf("1 234,5", ','), "1234.5");
  EXPECT_EQ(numberOf("1'234.50"), "1234.50");
  EXPECT_EQ(numberOf("1,23,456"), "123456");
}

TEST(Spellings, RefusesGroupsOfTheWrongSize) {
  EXPECT_EQ(numberOf("1,23"), "none");
  EXPECT_EQ(numberOf("1234,567"), "none");
  EXPECT_EQ(numberOf("0,123"), "none");
}

TEST(Spellings, ReadsEachWayOfWritingANegativeNumber) {
  for (const char* text : {"-5", "(5)", "5-", "−5", "($5)"})
    EXPECT_EQ(numberOf(text), "-5") << text;
  EXPECT_EQ(numberOf("-0.00"), "0.00");
}

TEST(Spellings, AppliesAnExponentWithoutLosingDigits) {
  EXPECT_EQ(numberOf("1.2E+03"), "1200");
  EXPECT_EQ(numberOf("25e-3"), "0.025");
  EXPECT_EQ(numberOf("9.007199254740993e15"), "9007199254740993");
  EXPECT_EQ(numberOf("1e999"), "none");
}

TEST(Spellings, SeparatesACurrencyFromItsNumber) {
  EXPECT_EQ(splitNumber("12 EUR").value().currency, "EUR");
  EXPECT_EQ(splitNumber("£12").value().currency, "£");
  EXPECT_EQ(numberOf("12 apples"), "none");
}

TEST(Spellings, ReadsADateOfNumbersInTheGivenOrder) {
  EXPECT_EQ(dateOf("01/02/2024", true), "2024-02-01");
  EXPECT_EQ(dateOf("01/02/2024", false), "2024-01-02");
  EXPECT_EQ(dateOf("31.01.2024", false), "none");
}

TEST(Spellings, ReadsAYearFirstOrANamedMonthTheSameInEitherOrder) {
  for (const bool is_day_first : {true, false}) {
    for (const char* text : {"2024/1/2", "20240102", "2 Jan 2024", "January 2nd, 2024"})
      EXPECT_EQ(dateOf(text, is_day_first), "2024-01-02") << text;
  }
}

TEST(Spellings, PutsATwoDigitYearAtMostTenYearsAhead) {
  EXPECT_EQ(dateOf("1/1/36"), "2036-01-01");
  EXPECT_EQ(dateOf("1/1/37"), "1937-01-01");
}

TEST(Spellings, ReadsASpreadsheetsCountOfDays) {
  EXPECT_EQ(dateOf("45322"), "2024-01-31");
  EXPECT_EQ(dateOf("45322.5"), "2024-01-31T12:00:00");
  EXPECT_EQ(dateOf("2024"), "none");
}

TEST(Spellings, ReadsNoonAndMidnightOnATwelveHourClock) {
  EXPECT_EQ(dateOf("31/1/2024 12:00 am"), "2024-01-31T00:00:00");
  EXPECT_EQ(dateOf("31/1/2024 12:00 pm"), "2024-01-31T12:00:00");
  EXPECT_EQ(dateOf("31/1/2024 13:00 pm"), "none");
}

TEST(Spellings, KeepsAnOffsetAndRefusesTheNameOfAZone) {
  EXPECT_EQ(dateOf("31/1/2024 18:05 +02:00"), "2024-01-31T18:05:00+02:00");
  EXPECT_EQ(dateOf("31/1/2024 18:05 UTC"), "2024-01-31T18:05:00Z");
  EXPECT_EQ(dateOf("31/1/2024 18:05 EST"), "none");
}

TEST(Spellings, ReadsFlagsInAnyCase) {
  for (const char* text : {"TRUE", "Yes", "y", "1", "x", "on", "checked"})
    EXPECT_EQ(readFlag(text), true) << text;
  for (const char* text : {"False", "NO", "n", "0", "off", "unchecked"})
    EXPECT_EQ(readFlag(text), false) << text;
  EXPECT_EQ(readFlag("yes y"), std::nullopt);
}

TEST(Spellings, TrimsTextAndComposesItsAccents) {
  EXPECT_EQ(tidyText("\xC2\xA0 Cafe\xCC\x81\t"), "Café");
}

}  // namespace
}  // namespace postern
