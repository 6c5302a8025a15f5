#include "config/starter_config.h"

#include "support/sample_reads.h"

namespace postern {
namespace {

std::string starterFor(const std::string& schema, bool expose_reads = true) {
  SampleApp app(schema);
  return starterConfig("Shop", "sqlite:app.db", must(readSqliteCatalog(app.database())),
                       expose_reads);
}

// Publishes the starter config, and returns each open entity with its fields.
std::string openedBy(const std::string& schema, bool expose_reads = true) {
  Json config = must(parseJsonFile("starter", starterFor(schema, expose_reads))).root;
  config.erase("source");
  SampleReads reads(schema, toJson(config));
  Strings entities;
  for (const std::string& name : reads.view().catalog.names())
    entities.push_back(name + "(" + reads.fields(name) + ")");
  return join(entities, " ");
}

TEST(Starter, LeavesEverythingClosedUnlessAsked) { EXPECT_EQ(openedBy(kShopSchema, false), ""); }

TEST(Starter, HidesCredentialsAndMasksContactDetails) {
  EXPECT_EQ(openedBy(kShopSchema), "Customer(id name email* rep) Sale(id customer total)");
}

TEST(Starter, HidesJsonByItsTypeOrItsName) {
  EXPECT_EQ(openedBy("CREATE TABLE t (id INTEGER, extra JSON, settings TEXT)"), "t(id)");
}

TEST(Starter, ClosesLogsStoresOfCredentialsAndTablesOfNothingButSecrets) {
  EXPECT_EQ(
      openedBy("CREATE TABLE sessions (id); CREATE TABLE audit_log (id); CREATE TABLE t (pin)"),
      "");
}

TEST(Starter, JudgesAForeignKeyByWhatItPointsTo) {
  EXPECT_EQ(
      openedBy(
          R"(CREATE TABLE a (address_id TEXT PRIMARY KEY); CREATE TABLE o (email TEXT PRIMARY KEY);
                        CREATE TABLE shop (address_id TEXT REFERENCES a, boss TEXT REFERENCES o))"),
      "a(address_id) o(email*) shop(address_id boss*)");
}

TEST(Starter, OpensAViewThatOnlyCopiesAndClosesOneThatCouldRevealMore) {
  EXPECT_EQ(
      openedBy(
          R"(CREATE TABLE t (id INTEGER, email TEXT, password TEXT); CREATE TABLE api_tokens (value);
      CREATE VIEW plain AS SELECT id, email FROM t; CREATE VIEW lowered AS SELECT id, lower(email) AS e FROM t;
      CREATE VIEW renamed AS SELECT password AS motto FROM t; CREATE VIEW deep AS SELECT * FROM renamed;
      CREATE VIEW spare AS SELECT value FROM api_tokens; CREATE VIRTUAL TABLE words USING fts5(body))"),
      "plain(id email*) t(id email*)");
}

TEST(Starter, KeepsANameWithALineBreakInsideItsComment) {
  EXPECT_EQ(openedBy("CREATE TABLE t (\"a\n}\" TEXT)"), "t(a\n})");
}

TEST(Starter, SaysThatStoredTimesAreInUtc) {
  EXPECT_THAT(starterFor("CREATE TABLE t (at DATETIME DEFAULT CURRENT_TIMESTAMP)"),
              HasSubstr("\n  \"stored_time_zone\": \"UTC\",  // "));
}

TEST(Starter, LeavesTheStoredZoneToTheColumnsWhereTheirDefaultsDiffer) {
  Catalog catalog;
  catalog.entities["t"] = {
      .name = "t",
      .fields = {{.name = "a", .type = Type::DateTime, .default_zone = "UTC"},
                 {.name = "b", .type = Type::DateTime, .default_zone = "Asia/Tokyo"}}};
  const Json config = must(parseJsonFile("starter", starterConfig("", "", catalog, true))).root;
  EXPECT_FALSE(config.contains("stored_time_zone"));
}

}  // namespace
}  // namespace postern
