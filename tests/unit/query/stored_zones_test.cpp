#include "query/catalog/stored_zones.h"

#include "sources/sqlite/date_forms.h"
#include "support/sample_reads.h"

namespace postern {
namespace {

constexpr const char* kInTokyo = "{time_zone: 'Asia/Tokyo', default_operations: ['read']}";
constexpr const char* kMadeByDjango = "; CREATE TABLE django_migrations (id)";

// In UTC the first is 23:30 on 31 March in Tokyo, and the second 00:30 on 1 April.
SampleReads eventsWith(std::string_view column) {
  return SampleReads(fmt::format("CREATE TABLE t (id INTEGER PRIMARY KEY, at {}); INSERT INTO t "
                                 "VALUES (1, '2024-03-31 14:30:00'), (2, '2024-03-31 15:30:00'){}",
                                 column, kMadeByDjango),
                     kInTokyo);
}

std::string storedZones(const std::string& columns, std::string_view patch = "{}") {
  const Draft draft = must(SampleReads("CREATE TABLE t " + columns, kInTokyo).compile(patch));
  Strings zones;
  for (const Field& field : draft.surface.catalog.find("t")->fields)
    zones.push_back(field.stored_zone.name());
  return join(zones, " ");
}

std::string written(const std::string& held, const std::string& given, const char* patch = "{}") {
  SampleReads reads(
      "CREATE TABLE t (at DATETIME); INSERT INTO t VALUES (" + held + ")" + kMadeByDjango,
      kInTokyo);
  const PublicationPtr live = reads.publish(patch).live();
  const Entity& table = *live->surface().catalog.find("t");
  const Value value = must(DateForms(reads.app.database())
                               .stored(table, table.fields[0], given, live->settings().time_zone));
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : std::to_string(std::get<int64_t>(value));
}

TEST(StoredZone, FindsTheRowsThatCurrentTimestampStampedInTheLastHour) {
  SampleReads reads(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME DEFAULT CURRENT_TIMESTAMP);"
      "INSERT INTO t (id) VALUES (1), (2), (3)",
      kInTokyo);
  const std::string hour_ago = formatTime(systemClock().now() - 1h);
  EXPECT_EQ(reads.ids("t", "{at: {$gte: '" + hour_ago + "'}}"), "1; 2; 3");
}

TEST(StoredZone, IsThePeoplesWhereNothingShowsAnother) {
  EXPECT_EQ(storedZones("(a DATETIME)"), "Asia/Tokyo");
}

TEST(StoredZone, IsUtcInTheSchemaOfAFrameworkThatStoresUtc) {
  EXPECT_EQ(eventsWith("DATETIME").ids("t", "{at: {$gte: '2024-04-01T00:00:00+09:00'}}"), "2");
}

TEST(StoredZone, LeavesDaysAndBucketsToThePeoplesZone) {
  SampleReads reads = eventsWith("DATETIME");
  EXPECT_EQ(reads.ids("t", "{at: '2024-03-31'}"), "1");
  EXPECT_EQ(reads.ids("t", "{at: {$gt: '2024-03-31'}}"), "2");
  EXPECT_EQ(reads.rows("t", "{group_by: ['at:month']}"), "2024-03,1; 2024-04,1");
}

TEST(StoredZone, LeavesAnAskedTimeWithoutAnOffsetToThePeoplesZone) {
  EXPECT_EQ(eventsWith("DATETIME").ids("t", "{at: '2024-03-31T23:30'}"), "1");
}

TEST(StoredZone, ShowsTimesInThePeoplesZoneSoThatTheyCanBeAskedFor) {
  SampleReads reads = eventsWith("DATETIME");
  EXPECT_EQ(reads.rows("t"), "1,2024-03-31T23:30:00+09:00; 2,2024-04-01T00:30:00+09:00");
  EXPECT_EQ(reads.rows("t", "{measures: [{op: 'max', field: 'at'}]}"), "2024-04-01T00:30:00+09:00");
  EXPECT_EQ(reads.ids("t", "{at: '2024-04-01T00:30:00+09:00'}"), "2");
}

TEST(StoredZone, ShowsTimesAsStoredWhereTheZonesAreTheSame) {
  EXPECT_EQ(eventsWith("DATETIME").publish("{time_zone: null}").rows("t", "{id: 1}"),
            "1,2024-03-31 14:30:00");
}

TEST(StoredZone, GovernsRules) {
  SampleReads reads = eventsWith("DATETIME");
  reads.publish("{entities: {t: {rows: {read: {at: {$lte: '2024-03-31'}}}}}}");
  EXPECT_EQ(reads.ids("t"), "1");
}

TEST(StoredZone, SortsTimesWithAndWithoutAnOffsetTogether) {
  SampleReads reads = eventsWith("DATETIME");
  must(reads.app.database().executeScript("INSERT INTO t VALUES (3, '2024-04-01T00:00:00+09:00')"));
  EXPECT_EQ(reads.rows("t", "{fields: ['id'], sort: ['at']}"), "1; 3; 2");
}

TEST(StoredZone, GovernsTimesInTextWhichIsShownAndMatchedAsStored) {
  SampleReads reads = eventsWith("TEXT");
  EXPECT_EQ(reads.rows("t", "{where: {at: '2024-04-01'}}"), "2,2024-03-31 15:30:00");
  EXPECT_EQ(reads.ids("t", "{at: '2024-03-31 15:30:00'}"), "2");
  EXPECT_EQ(reads.ids("t", "{at: {$lt: '2024-03-31T15:00:00Z'}}"), "1");
}

TEST(StoredZone, NeverMovesABareDateOrADateField) {
  SampleReads reads(
      "CREATE TABLE t (at DATETIME, day DATE); INSERT INTO t VALUES "
      "('2024-03-01', '2024-03-01 00:00:00'), ('2024-03-01 12:00', '2024-03-01')",
      "{time_zone: 'America/New_York', default_operations: ['read']}");
  EXPECT_EQ(reads.rows("t", "{group_by: ['at:day', 'day:day']}"), "2024-03-01,2024-03-01,2");
}

TEST(StoredZone, TakesAColumnOfMidnightsForDaysWhateverTheConfigSays) {
  SampleReads reads(
      "CREATE TABLE t (at DATETIME, SaleDate TEXT);"
      "INSERT INTO t VALUES ('2009-01-01 00:00:00', '2009-01-01 00:00:00')",
      "{time_zone: 'America/New_York', stored_time_zone: 'UTC', "
      "default_operations: ['read']}");
  EXPECT_EQ(reads.rows("t", "{group_by: ['at:year', 'SaleDate:year']}"), "2009,2009,1");
  EXPECT_EQ(reads.rows("t", "{fields: ['at']}"), "2009-01-01 00:00:00");
}

TEST(StoredZone, IsThePeoplesThroughoutWhereDefaultsReadLocalTime) {
  EXPECT_EQ(storedZones("(a DATETIME DEFAULT (datetime('now', 'localtime')), b DATETIME, c DATE)"),
            "Asia/Tokyo Asia/Tokyo UTC");
}

TEST(StoredZone, GoesByEachColumnsDefaultWhereTheyDiffer) {
  EXPECT_EQ(storedZones("(a DATETIME DEFAULT (datetime('now', 'localtime')), "
                        "b DATETIME DEFAULT CURRENT_TIMESTAMP, c DATETIME)"),
            "Asia/Tokyo UTC Asia/Tokyo");
}

TEST(StoredZone, IsTheConfigsWhateverTheDefaultsShow) {
  EXPECT_EQ(storedZones("(a DATETIME DEFAULT CURRENT_TIMESTAMP, b TEXT)",
                        "{stored_time_zone: 'Europe/Oslo'}"),
            "Europe/Oslo Europe/Oslo");
}

TEST(StoredZone, OfAViewsFieldIsThatOfItsColumn) {
  EXPECT_EQ(
      storedZones("(x); DROP TABLE t; CREATE TABLE base (a DATETIME DEFAULT CURRENT_TIMESTAMP,"
                  "b DATETIME DEFAULT (datetime('now', 'localtime')));"
                  "CREATE VIEW t AS SELECT b AS x, a AS y FROM base"),
      "Asia/Tokyo UTC");
}

TEST(StoredZone, IsUtcUnderEveryNameForIt) {
  Catalog catalog;
  catalog.entities["t"].fields = {{.name = "a", .type = Type::DateTime, .default_zone = "Etc/UTC"},
                                  {.name = "b", .type = Type::DateTime, .default_zone = "utc"}};
  EXPECT_EQ(commonStoredZone(catalog, must(TimeZone::named("Asia/Tokyo"))).value().name(), "UTC");
}

TEST(StoredZone, IsStoredWithThePublicationOnlyIfItIsNotUtc) {
  SampleReads reads = eventsWith("DATETIME");
  EXPECT_EQ(toJson(encodeSurface(reads.live()->surface())).find("stored_zone"), std::string::npos);
  const Surface surface = must(reads.compile("{stored_time_zone: 'Europe/Oslo'}")).surface;
  EXPECT_TRUE(must(decodeSurface(toJson(encodeSurface(surface)))) == surface);
}

TEST(WrittenTime, TakesTheZoneAndFormOfItsColumn) {
  EXPECT_EQ(written("'2024-01-01 10:00:00'", "2024-04-01T00:30:00"), "2024-03-31 15:30:00");
  EXPECT_EQ(written("'2024-01-01T10:00:00'", "2024-04-01T00:30:00.5+09:00"),
            "2024-03-31T15:30:00.5");
  EXPECT_EQ(written("NULL", "2024-04-01T00:30:00"), "2024-03-31 15:30:00");
  EXPECT_EQ(written("1700000000", "2024-04-01T00:30:00"), "1711899000");
}

TEST(WrittenTime, HasAnOffsetAmongTimesThatHaveOne) {
  EXPECT_EQ(written("'2024-01-01T10:00:00Z'", "2024-04-01T00:30:00"), "2024-03-31T15:30:00Z");
  EXPECT_EQ(written("'2024-01-01T10:00:00Z'", "2024-04-01T00:30+09:00"), "2024-04-01T00:30+09:00");
}

TEST(WrittenTime, StaysAsSentIfItIsADayOrTheZonesAreTheSame) {
  EXPECT_EQ(written("'2024-01-01 10:00:00'", "2024-04-01"), "2024-04-01");
  EXPECT_EQ(
      written("'2024-01-01 10:00:00'", "2024-04-01T00:30", "{stored_time_zone: 'Asia/Tokyo'}"),
      "2024-04-01T00:30");
}

}  // namespace
}  // namespace postern
