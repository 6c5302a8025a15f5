#include "state/store.h"

#include <thread>

#include "db/sqlite/connection.h"
#include "state/store.h"
#include "support/basics.h"

namespace postern {
namespace {

void runSql(const Path& file, const std::string& sql) {
  must(must(SqliteConnection::open(file, SqliteConnection::Mode::Create))->executeScript(sql));
}

TEST(Store, RollsBackFailedWorkAndBindsByNumber) {
  const TempFolder folder;
  const auto store = must(openSqliteStore(folder.path() / "state.db"));
  const auto insert = [](Transaction& writing) {
    return writing.execute("INSERT INTO secrets (value, name) VALUES ($2, $1)", {"name", "value"});
  };
  EXPECT_EQ(refusal(store->write([&](Transaction& writing) -> Status {
              must(insert(writing));
              return fail(Code::Conflict, "no");
            })),
            "CONFLICT: no");
  EXPECT_EQ(must(store->write(insert)), 1);
  EXPECT_EQ(must(secretKey(*store, "name")), sha256("value"));
  EXPECT_THAT(refusal(store->read(insert)), StartsWith("UNAVAILABLE"));
}

TEST(Store, WritesAtOnceOnlyWhileNobodyElseIsWriting) {
  const TempFolder folder;
  const auto store = must(openSqliteStore(folder.path() / "state.db"));
  const auto other = must(openSqliteStore(folder.path() / "state.db"));
  const auto insert = [](Transaction& writing) {
    return writing.enqueue("INSERT INTO secrets VALUES ('name', 'value')", {});
  };
  must(other->write([&](Transaction& /*held*/) {
    EXPECT_FALSE(store->tryWriteWithoutWaiting(insert));
    return Status();
  }));
  EXPECT_TRUE(store->tryWriteWithoutWaiting(insert));
  EXPECT_EQ(must(secretKey(*other, "name")), sha256("value"));
}

TEST(Store, FoldsItsLogInWhileItIsWritten) {
  constexpr uintmax_t kWritten = 64 << 20;
  const TempFolder folder;
  const auto store = must(openSqliteStore(folder.path() / "state.db"));
  const std::string value(1 << 20, 'v');
  for (uintmax_t bytes = 0; bytes < kWritten; bytes += value.size()) {
    must(store->write([&](Transaction& writing) {
      return writing.enqueue("INSERT INTO secrets VALUES ($1, $2)", {std::to_string(bytes), value});
    }));
    std::this_thread::sleep_for(5ms);  // The checkpoint's turn.
  }
  EXPECT_LT(std::filesystem::file_size(folder.path() / "state.db-wal"), kWritten);
}

TEST(Store, IsPrivateToItsOwner) {
  namespace fs = std::filesystem;
  const TempFolder folder;
  const auto store = must(openSqliteStore(folder.path() / "private/state.db"));
  for (const char* name : {"private", "private/state.db", "private/state.db-wal"}) {
    EXPECT_EQ(fs::status(folder.path() / name).permissions() & ~fs::perms::owner_all,
              fs::perms::none);
  }
}

TEST(Store, RefusesANewerFormatAndAnotherProgramsFileUntouched) {
  const TempFolder folder;
  const Path newer = folder.path() / "newer.db";
  const Path foreign = folder.path() / "foreign.db";
  must(openSqliteStore(newer));
  runSql(newer, "PRAGMA user_version = 99");
  runSql(foreign, "CREATE TABLE orders (id)");
  for (const auto& [file, cause] : {std::pair(newer, "format 99"), std::pair(foreign, "another")}) {
    const std::string before = must(readFile(file, 1 << 20));
    EXPECT_THAT(refusal(openSqliteStore(file)), HasSubstr(cause));
    EXPECT_EQ(must(readFile(file, 1 << 20)), before);
  }
}

}  // namespace
}  // namespace postern
