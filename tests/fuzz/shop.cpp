#include "shop.h"

#include <sqlite3.h>

#include "config/compiler.h"
#include "fuzzer.h"
#include "sources/sqlite/schema.h"

namespace postern {
namespace {

std::unique_ptr<SqliteConnection> databaseOf(const Strings& scripts) {
  sqlite3* handle = nullptr;
  require(sqlite3_open(":memory:", &handle) == SQLITE_OK, "a database opens");
  auto connection = std::make_unique<SqliteConnection>(handle);
  for (const std::string& script : scripts)
    must(connection->executeScript(must(readFile(Path(SHOP_FOLDER) / script, 1 << 20))));
  return connection;
}

}  // namespace

Shop::Shop() : database(databaseOf({"data.sql"})), twin(databaseOf({"data.sql", "twin.sql"})) {
  Draft draft = must(
      compileSurface(must(readConfig(SHOP_FOLDER)), must(readSqliteCatalog(database.plain()))));
  publication = must(Publication::make(1, 1, std::move(draft.settings), std::move(draft.surface)));
  clerk.tenant.id = "north";
  clerk.user =
      User{"1", "ann", "north", "clerk", "ada@example.com", {{"rep", "3"}, {"ids", "1,2"}}};
  must(database.noticeSchemaChanges());
  must(twin.noticeSchemaChanges());
}

Shop& shop() {
  static Shop only;
  return only;
}

Ids idsOf(GuardedConnection& database, const SqlStatement& sql, int id_cell) {
  SqliteStatement rows = must(database.start(sql));
  Ids ids;
  while (must(rows.step())) ids.insert(std::get<int64_t>(rows.cell(id_cell)));
  return ids;
}

}  // namespace postern
