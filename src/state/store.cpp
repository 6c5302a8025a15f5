#include "state/store.h"

#include "base/crypto.h"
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

Status checkStateUrl(const std::string& url, const Path& folder) {
  const auto ignore = [](const auto& /*value*/) {};
  return isPostgresUrl(url) ? checkedPostgresUrl(url).map(ignore)
                            : sqlitePath(url, folder).map(ignore);
}

bool isSharedStateUrl(const std::string& url) { return isPostgresUrl(url); }

Result<Path> stateFileOf(const std::string& url, const Path& folder) {
  if (isPostgresUrl(url)) {
    return fail(Code::NotAllowed,
                "The state is in PostgreSQL. Back it up with \"pg_dump --schema={}\", and restore "
                "it as docs/how-to/backup.md says.",
                kStateSchema);
  }
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
}

Result<std::string> storedSecret(Transaction& writing, std::string_view name,
                                 const std::function<std::string()>& make) {
  ASSIGN_OR_RETURN(const auto row,
                   writing.queryOne("SELECT value FROM secrets WHERE name = $1", {name}));
  if (row) return row->text(0);
  std::string value = make();
  RETURN_IF_ERROR(
      writing.execute("INSERT INTO secrets (name, value) VALUES ($1, $2)", {name, value}));
  return value;
}

Result<std::string> secretKey(Transaction& writing, std::string_view name) {
  ASSIGN_OR_RETURN(const auto text, storedSecret(writing, name, [] { return randomToken(); }));
  return sha256(text);
}

Result<std::string> secretKey(Store& store, std::string_view name) {
  return store.write([&](Transaction& writing) { return secretKey(writing, name); });
}

}  // namespace postern
