#include "state/sqlite_transaction.h"

#include <sqlite3.h>

#include "base/text.h"

namespace postern {

SqliteTransaction::~SqliteTransaction() {
  if (connection_.inTransaction()) (void)connection_.execute("ROLLBACK");
}

Status SqliteTransaction::checkOpen() const {
  if (connection_.inTransaction()) return {};
  return fail(
      {Code::Unavailable, "The database cannot answer. Try again later.", "it rolled back"});
}

Result<std::vector<StateRow>> SqliteTransaction::query(const std::string& sql,
                                                       Parameters parameters) {
  RETURN_IF_ERROR(checkOpen());
  ASSIGN_OR_RETURN(auto statement, connection_.prepare(sql));
  // SQLite numbers "$N" by first appearance, so go by the name.
  for (int index = 1; index <= statement.parameterCount(); ++index) {
    const auto number = size_t(parseInteger(statement.parameterName(index).substr(1)).value_or(0));
    if (number == 0 || number > parameters.size()) {
      return fail({Code::Unavailable, "The server's state cannot answer.", "unbound: " + sql});
    }
    statement.bind(index, parameters[number - 1].cell);
  }
  ASSIGN_OR_RETURN(auto found, statement.rest());
  std::vector<StateRow> rows;
  for (auto& values : found) rows.push_back({std::move(values)});
  return rows;
}

Result<int64_t> SqliteTransaction::execute(const std::string& sql, Parameters parameters) {
  RETURN_IF_ERROR(query(sql, parameters));
  return int64_t{sqlite3_changes64(connection_.handle())};
}

}  // namespace postern
