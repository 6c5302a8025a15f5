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

std::optional<Time> StateRow::timeIfSet(size_t column) const {
  return isNull(column) ? std::nullopt : std::optional(time(column));
}

Status Transaction::run(const std::string& sql, Parameters parameters) {
  RETURN_IF_ERROR(execute(sql, parameters));
  return {};
}

Result<std::optional<StateRow>> Transaction::queryOne(const std::string& sql,
                                                      Parameters parameters) {
  return firstOf(query(sql, parameters));
}

Result<bool> Transaction::hasRow(const std::string& sql, Parameters parameters) {
  ASSIGN_OR_RETURN(const auto rows, query(sql, parameters));
  return !rows.empty();
}

Result<std::optional<StateRow>> Store::readOne(const std::string& sql, Parameters parameters) {
  return read([&](Transaction& reading) { return reading.queryOne(sql, parameters); });
}

Status Store::writeOne(const std::string& sql, Parameters parameters) {
  return write([&](Transaction& writing) { return writing.enqueue(sql, parameters); });
}

Result<std::unique_ptr<Store>> openStore(const std::string& url, const Path& folder) {
  if (isPostgresUrl(url)) return openPostgresStore(url);
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  return openSqliteStore(file);
}

}  // namespace postern
