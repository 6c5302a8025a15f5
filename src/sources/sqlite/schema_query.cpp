#include "sources/sqlite/schema_query.h"

namespace postern {

Result<std::vector<Strings>> askSchema(SqliteConnection& connection, const std::string& sql,
                                       std::string_view name) {
  ASSIGN_OR_RETURN(auto statement, connection.prepare(sql));
  if (statement.parameterCount() > 0) statement.bind(1, name);
  std::vector<Strings> rows;
  while (true) {
    ASSIGN_OR_RETURN(const bool found, statement.step());
    if (!found) return rows;
    Strings& row = rows.emplace_back();
    for (int column = 0; column < statement.columnCount(); ++column) {
      row.push_back(std::visit(Overloaded{[](std::string_view text) { return std::string(text); },
                                          [](int64_t number) { return std::to_string(number); },
                                          [](auto) { return std::string(); }},
                               statement.cell(column)));
    }
  }
}

}  // namespace postern
