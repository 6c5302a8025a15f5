// Checks that in an accepted template, SQLite finds strings, parameters and the statement's end
// exactly where the reader did.
#include <sqlite3.h>

#include "config/tools/sql_template.h"
#include "fuzzer.h"
#include "shop.h"

namespace postern {
namespace {

// An inclusion with a path could read any file of the machine.
bool mayLeaveFolder(std::string_view text) {
  for (size_t at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at + 1)) {
    if (contains(text.substr(at, text.find("}}", at) - at), '/')) return true;
  }
  return false;
}

void compareWithSqlite(const std::vector<SqlPiece>& pieces) {
  std::string sql = "SELECT * FROM (";
  int parameters = 0;
  for (const SqlPiece& piece : pieces) {
    if (piece.kind == SqlPiece::Kind::Text) {
      sql += piece.text;
    } else if (piece.kind == SqlPiece::Kind::Entity) {
      sql += "(SELECT * FROM customer)";
    } else {
      sql += " ? ";
      ++parameters;
    }
  }
  sql += ");";
  require(sqlite3_complete(sql.c_str()) == 1, "no string or comment is left open");

  sqlite3_stmt* statement = nullptr;
  const char* rest = nullptr;
  if (sqlite3_prepare_v2(shop().database.plain().handle(), sql.c_str(), -1, &statement, &rest) !=
      SQLITE_OK)
    return;
  require(*rest == '\0', "it is one statement");
  require(sqlite3_stmt_readonly(statement) != 0, "it only reads");
  require(sqlite3_bind_parameter_count(statement) == parameters, "the parameters are ours alone");
  sqlite3_finalize(statement);
}

}  // namespace

void fuzz(std::string_view input) {
  if (mayLeaveFolder(input)) return;
  const Json constants{{"n", -1.5},
                       {"flag", true},
                       {"list", {1, "'; --", "\\"}},
                       {"text", isUtf8(input) ? input.substr(input.rfind('\n') + 1) : ""}};
  const Path file = Path(SHOP_FOLDER) / "tool.sql";
  for (const Dialect& dialect : {Dialect::Sqlite, Dialect::Postgres}) {
    const auto sections = parseSqlTemplate(input, file, dialect, constants);
    if (!sections) {
      require(sections.error().code == Code::InvalidConfig, "a refusal is the config's fault");
      continue;
    }
    for (const auto& [name, pieces] : *sections) {
      require(isUtf8(spellSql(pieces)), "the SQL can be shown in a diff");
      if (dialect == Dialect::Sqlite) compareWithSqlite(pieces);
    }
  }
}

}  // namespace postern
