#include "db/sqlite/connection.h"

#include <sqlite3.h>

#include "support/basics.h"

namespace postern {
namespace {

using Mode = SqliteConnection::Mode;

struct Connections : testing::Test {
  std::unique_ptr<SqliteConnection> open(Mode mode = Mode::Create) const {
    return must(SqliteConnection::open(file, mode));
  }

  static int64_t number(SqliteConnection& connection, const std::string& sql) {
    return std::get<int64_t>(must(must(connection.prepare(sql)).rest()).at(0).at(0));
  }

  const TempFolder folder;
  const Path file = folder.path() / "app.db";
  const Path log = folder.path() / "app.db-wal";
};

TEST(StrictNames, ChangeOnlyNamesInDoubleQuotes) {
  EXPECT_EQ(withStrictNames(R"(SELECT "a""b", t."c`d", 'e"f''"', [g"h], `i"j` -- "k"
/* "l" */ "m"/*/ "n" */)"),
            R"(SELECT `a"b`, t.`c``d`, 'e"f''"', [g"h], `i"j` -- "k"
/* "l" */ `m`/*/ "n" */)");
  EXPECT_EQ(withStrictNames(R"(`a`"b"`c`)"), "`a` `b` `c`");
  EXPECT_EQ(withStrictNames(R"(SELECT "open)"), "SELECT `open");
  EXPECT_EQ(withStrictNames("SELECT 'open"), "SELECT 'open");
}

TEST_F(Connections, TakeQuotedWordsForStringsOnlyInTheSchema) {
  const auto connection = open();
  must(connection->executeScript(R"(CREATE TABLE t (state); INSERT INTO t VALUES ('open');
      CREATE VIEW v AS SELECT 1 FROM t WHERE "state" = "open")"));
  EXPECT_EQ(number(*connection, R"(SELECT count(*) FROM "v")"), 1);
  EXPECT_THAT(connection->quotedStringsIn("SELECT * FROM v"), ElementsAre(R"("open")"));
  EXPECT_THAT(refusal(connection->prepare(R"(DELETE FROM t WHERE "gone" <> 'x')")),
              StartsWith("SOURCE_FAULT"));
}

TEST_F(Connections, ThatOnlyReadCannotWriteButTidyUpLast) {
  auto application = open();
  must(application->executeScript("PRAGMA journal_mode = WAL; CREATE TABLE t (n)"));
  auto reader = open(Mode::ReadOnly);
  EXPECT_EQ(number(*reader, "SELECT count(*) FROM t"), 0);
  EXPECT_THAT(refusal(reader->execute("INSERT INTO t VALUES (1)")), HasSubstr("read-only"));
  application.reset();
  EXPECT_TRUE(std::filesystem::exists(log));
  reader.reset();
  EXPECT_FALSE(std::filesystem::exists(log));
}

TEST_F(Connections, NeverCheckpointWhileAnotherMayCommit) {
  const auto other = open();
  must(other->executeScript("PRAGMA journal_mode = WAL; CREATE TABLE t (n)"));
  auto writer = open();
  writer->waitForLocks(false);
  must(writer->execute("INSERT INTO t VALUES (zeroblob(5000000))"));
  must(other->execute("BEGIN IMMEDIATE"));
  EXPECT_THAT(refusal(writer->checkpoint()), HasSubstr("locked"));
  EXPECT_LT(std::filesystem::file_size(file), 5'000'000);
  must(other->execute("COMMIT"));
  writer.reset();
  EXPECT_GT(std::filesystem::file_size(file), 5'000'000);
}

TEST_F(Connections, NeverOrderAnIndexByACollationThatTheyLack) {
  {
    const auto application = open();
    const auto backwards = [](void* /*unused*/, int /*size*/, const void* left, int /*size*/,
                              const void* right) {
      return *static_cast<const char*>(right) - *static_cast<const char*>(left);
    };
    sqlite3_create_collation(application->handle(), "backwards", SQLITE_UTF8, nullptr, backwards);
    must(application->executeScript(
        "CREATE TABLE t (name TEXT COLLATE backwards UNIQUE); INSERT INTO t VALUES ('a'), ('c')"));
  }
  const auto connection = open();
  EXPECT_EQ(number(*connection, "SELECT count(*) FROM t WHERE name COLLATE BINARY = 'a'"), 1);
  EXPECT_THAT(refusal(connection->execute("SELECT 1 FROM t WHERE name = 'b'")),
              HasSubstr("collation"));
  EXPECT_THAT(refusal(connection->execute("INSERT INTO t VALUES ('b')")), HasSubstr("collation"));
  must(connection->execute("BEGIN"));
  EXPECT_THAT(refusal(connection->execute("INSERT INTO t VALUES ('b')")), HasSubstr("collation"));
  EXPECT_FALSE(connection->inTransaction());
  EXPECT_EQ(number(*connection, "SELECT count(*) FROM t"), 2);
}

}  // namespace
}  // namespace postern
