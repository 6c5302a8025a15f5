#include "state/store.h"

#include "db/postgres/url.h"
#include "db/sqlite/connection.h"

namespace postern {

std::string StateRow::text(size_t column) const {
  const auto* value = std::get_if<std::string>(&values.at(column));
  return value == nullptr ? std::string() : *value;
}

int64_t StateRow::integer(size_t column) const {
  const auto* value = std::get_if<int64_t>(&values.at(column));
  return value == nullptr ? 0 : *value;
}

Result<std::optional<StateRow>> Transaction::queryOne(const std::string& sql,
                                                      Parameters parameters) {
  ASSIGN_OR_RETURN(auto rows, query(sql, parameters));
  if (rows.empty()) return std::optional<StateRow>();
  return std::optional(std::move(rows.front()));
}

Status Transaction::enqueue(const std::string& sql, Parameters parameters) {
  RETURN_IF_ERROR(execute(sql, parameters));
  return {};
}

Result<std::unique_ptr<Store>> openStore(const std::string& url, const Path& folder) {
  if (isPostgresUrl(url)) return openPostgresStore(url);
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  return openSqliteStore(file);
}

}  // namespace postern
