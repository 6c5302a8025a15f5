#include "operations/import/owner_database.h"

#include <sqlite3.h>

#include "db/postgres/connection.h"
#include "db/postgres/url.h"
#include "db/sqlite/connection.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/session.h"
#include "sources/postgres/table_shape.h"
#include "sources/sqlite/date_forms.h"
#include "sources/sqlite/functions.h"

namespace postern {
namespace {

constexpr int kLongestStatementSeconds = 24 * 3600;

// SQLite takes a default of "word" or word for text, but only where it is declared.
std::string sqliteDefault(const std::string& declared) {
  const std::string lower = lowerAscii(declared);
  const bool is_word =
      !lower.empty() && lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  if (is_word && !contains(std::array{"null", "true", "false"}, lower) &&
      !lower.starts_with("current_"))
    return "'" + declared + "'";
  if (!declared.starts_with('"') || contains(declared, '\'')) return declared;
  return "'" + declared.substr(1, declared.size() - 2) + "'";
}

class OwnedSqlite final : public OwnerDatabase {
 public:
  explicit OwnedSqlite(std::unique_ptr<SqliteConnection> connection)
      : connection_(std::move(connection)) {
    defineSqlFunctions(*connection_);
  }

  Dialect dialect() const override { return Dialect::Sqlite; }

  Result<int64_t> run(const std::string& sql, const Parameters& parameters) override {
    const int64_t before = sqlite3_total_changes64(connection_->handle());
    RETURN_IF_ERROR(eachRow(sql, parameters, [](const SqliteStatement& /*row*/) {}));
    // The count of an earlier statement stands until another changes rows.
    if (sqlite3_total_changes64(connection_->handle()) == before) return 0;
    return sqlite3_changes64(connection_->handle());
  }

  Result<std::vector<Strings>> ask(const std::string& sql, const Parameters& parameters) override {
    std::vector<Strings> rows;
    RETURN_IF_ERROR(eachRow(sql, parameters, [&](const SqliteStatement& row) {
      Strings& texts = rows.emplace_back();
      for (int column = 0; column < row.columnCount(); ++column)
        texts.push_back(pgText(copyOf(row.cell(column))));
    }));
    return rows;
  }

  Status runScript(const std::string& script) override {
    const Status done = connection_->executeScript(script);
    return done ? done : refusal(done.error());
  }

  Result<Value> stored(const Entity& table, const Field& field, const Value& value,
                       const TimeZone& zone) override {
    return dates_.stored(table, field, value, zone);
  }

  Result<TableFacts> factsOf(const Entity& table) override {
    ASSIGN_OR_RETURN(const auto columns,
                     ask("SELECT name, lower(type), dflt_value, hidden, pk = 1 AND NOT EXISTS "
                         "(SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'), name IN "
                         "(SELECT c.name FROM pragma_index_list(?1) i, pragma_index_info(i.name) c "
                         "WHERE c.seqno = 0 AND NOT i.partial) "
                         "FROM pragma_table_xinfo(?1)",
                         {table.name}));
    TableFacts facts;
    for (const Strings& column : columns) {
      const Field* field = table.field(column[0]);
      if (field == nullptr) continue;
      const size_t space = field->native.find(' ');
      const std::string affinity = field->native.substr(0, space);
      facts.columns[column[0]] = {
          .type = fmt::format("{} COLLATE {}", affinity == "none" ? "blob" : affinity,
                              quoteIdentifier(field->native.substr(space + 1))),
          .fallback = sqliteDefault(column[2]),
          .is_computed = column[3] != "0",
          .is_numbered = column[4] == "1",
          .holds_json = column[1].starts_with("json"),
          .leads_index = column[4] == "1" || column[5] == "1"};
    }
    // Only where it is needed, since it also overrides the choices of triggers' statements.
    ASSIGN_OR_RETURN(
        const auto chooses,
        ask("SELECT 1 FROM main.sqlite_schema WHERE name = ? AND sql LIKE '%conflict%'",
            {table.name}));
    if (!chooses.empty()) facts.on_clash = " OR ABORT";
    ASSIGN_OR_RETURN(const auto skipping,
                     ask("SELECT 1 FROM main.sqlite_schema WHERE type = 'trigger' AND tbl_name = ? "
                         "COLLATE NOCASE AND sql LIKE '%raise%ignore%'",
                         {table.name}));
    facts.may_divert = !skipping.empty();
    return facts;
  }

  Status commit() override { return runScript("COMMIT"); }

 private:
  Status eachRow(const std::string& sql, const Parameters& parameters,
                 const std::function<void(const SqliteStatement&)>& take) {
    auto statement = connection_->prepare(sql);
    if (!statement) return refusal(statement.error());
    for (size_t i = 0; i < parameters.size(); ++i)
      statement->bind(int(i + 1), viewOf(parameters[i]));
    while (true) {
      const Result<bool> found = statement->step();
      if (!found) return refusal(found.error());
      if (!*found) return {};
      take(*statement);
    }
  }

  Failure refusal(const Error& error) {
    constexpr std::string_view kLead = "failed: ";
    const size_t lead = error.detail.find(kLead);
    culprit_ = error.detail.substr(lead == std::string::npos ? 0 : lead + kLead.size());
    const bool is_of_values = contains(std::array{SQLITE_CONSTRAINT, SQLITE_MISMATCH},
                                       sqlite3_errcode(connection_->handle()));
    return fail(is_of_values ? Code::Constraint : error.code, "The database says: {}.",
                error.detail);
  }

  const std::unique_ptr<SqliteConnection> connection_;
  DateForms dates_{*connection_};
};

class OwnedPostgres final : public OwnerDatabase {
 public:
  explicit OwnedPostgres(std::unique_ptr<PgConnection> connection)
      : connection_(std::move(connection)) {}

  Dialect dialect() const override { return Dialect::Postgres; }

  Result<int64_t> run(const std::string& sql, const Parameters& parameters) override {
    ASSIGN_OR_RETURN(const PgResults results, send(sql, parameters, 1));
    return results[0].columns() == 0 ? results[0].changed() : 0;
  }

  Result<std::vector<Strings>> ask(const std::string& sql, const Parameters& parameters) override {
    ASSIGN_OR_RETURN(const PgResults results, send(sql, parameters, 0));
    return results[0].texts();
  }

  Status runScript(const std::string& script) override {
    RETURN_IF_ERROR(run(script, {}));
    return {};
  }

  // PostgreSQL drops an offset on the way into a column without a time zone.
  Result<Value> stored(const Entity& /*table*/, const Field& field, const Value& value,
                       const TimeZone& zone) override {
    if (field.type != Type::DateTime || !momentOf(viewOf(value))) return value;
    return Value(pgMoment(value, field, zone));
  }

  Result<TableFacts> factsOf(const Entity& table) override {
    ASSIGN_OR_RETURN(const auto columns, ask(R"(
        SELECT attname, format_type(atttypid, atttypmod), pg_get_expr(adbin, adrelid),
          pg_get_serial_sequence($1, attname), attgenerated <> ''
        FROM pg_catalog.pg_attribute
        LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
        WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped)",
                                             {nameOf(table)}));
    TableFacts facts;
    for (const Strings& column : columns) {
      facts.columns[column[0]] = {.type = column[1],
                                  .fallback = column[2],
                                  .sequence = column[3],
                                  .is_computed = column[4] == "t",
                                  .is_numbered = !column[3].empty()};
    }
    // The lowest two bits of tgtype say "for each row" and "before".
    ASSIGN_OR_RETURN(const auto diverting, ask(R"(
        SELECT 1 FROM pg_catalog.pg_rewrite WHERE ev_class = to_regclass($1)
        UNION ALL SELECT 1 FROM pg_catalog.pg_trigger WHERE tgtype & 3 = 3 AND tgrelid IN
          (SELECT to_regclass($1) UNION SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = to_regclass($1)))",
                                               {nameOf(table)}));
    facts.may_divert = !diverting.empty();
    return facts;
  }

  Status commit() override {
    Status done = runScript("COMMIT");
    if (done || connection_->isIdle()) return done;
    return fail(Code::OutcomeUnknown,
                "The database was lost at the last moment, so this may or may not have been done.");
  }

 private:
  Result<PgResults> send(const std::string& sql, const Parameters& parameters, size_t most_bytes) {
    PgStatement statement{.text = sql, .parameters = parameters, .most_bytes = most_bytes};
    for (Value& value : statement.parameters) {
      if (std::holds_alternative<int64_t>(value)) value = pgText(value);  // So it takes any type.
    }
    auto results = connection_->run({&statement, 1}, secondsFromNow(kLongestStatementSeconds));
    const PgFault& fault = connection_->fault();
    if (results || fault.state.empty()) return results;
    culprit_ = fault.column.empty() ? fault.constraint : fault.column;
    if (fault.column.empty() && culprit_.starts_with(fault.table))
      culprit_.erase(0, fault.table.size());
    // A trigger may raise any SQLSTATE. Classes 42 and 0A speak of the statement itself.
    const bool is_of_values = (!isFaultOfServer(fault) && !fault.state.starts_with("42") &&
                               !fault.state.starts_with("0A")) ||
                              fault.words.starts_with("new row violates");
    return fail(is_of_values ? Code::Constraint : results.error().code, "The database says: {}.{}",
                fault.words,
                !is_of_values && fault.state == "42501"
                    ? " Give the source's login that right, or name a role that has it with --role."
                    : "");
  }

  const std::unique_ptr<PgConnection> connection_;
};

}  // namespace

Result<std::unique_ptr<OwnerDatabase>> OwnerDatabase::open(const std::string& url,
                                                           const Path& folder,
                                                           const std::string& role, bool creates) {
  std::unique_ptr<OwnerDatabase> database;
  if (isPostgresUrl(url)) {
    ASSIGN_OR_RETURN(auto connection, openSourceSession(url, {}, secondsFromNow(30)));
    database = std::make_unique<OwnedPostgres>(std::move(connection));
    RETURN_IF_ERROR(database->run("BEGIN"));
    // Without row_security, a policy that would hide rows from this role is an error instead.
    RETURN_IF_ERROR(database->run(
        "SELECT set_config('role', $1, true), set_config('row_security', 'off', true), "
        "set_config('statement_timeout', '0', true), "
        "set_config('datestyle', 'ISO', true), set_config('jit', 'off', true)",
        {role.empty() ? "none" : role}));
    return database;
  }
  using Mode = SqliteConnection::Mode;
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  ASSIGN_OR_RETURN(auto connection,
                   SqliteConnection::open(file, creates ? Mode::Create : Mode::ReadWrite));
  database = std::make_unique<OwnedSqlite>(std::move(connection));
  RETURN_IF_ERROR(database->runScript(
      "PRAGMA temp_store = FILE; PRAGMA main.cache_size = -32768; BEGIN IMMEDIATE"));
  return database;
}

Status OwnerDatabase::useTimeZone(const TimeZone& zone) {
  if (isPostgres()) RETURN_IF_ERROR(run("SELECT set_config('timezone', $1, true)", {zone.name()}));
  return {};
}

Status OwnerDatabase::attempt(const std::function<Status()>& work, bool keeps) {
  RETURN_IF_ERROR(run("SAVEPOINT attempt"));
  Status outcome = work();
  if (!outcome || !keeps) {
    const std::string named = culprit_;
    if (const auto undone = run("ROLLBACK TO attempt"); !undone) {
      // A trigger can end the whole transaction.
      culprit_ = named;
      return fail(Code::Unavailable, "{}", (outcome ? undone.error() : outcome.error()).message);
    }
  }
  RETURN_IF_ERROR(run("RELEASE attempt"));
  return outcome;
}

std::string OwnerDatabase::nameOf(const Entity& table, Dialect dialect) {
  if (dialect != Dialect::Postgres) return "main." + quoteIdentifier(table.name);
  return quoteIdentifier(table.schema) + "." + quoteIdentifier(table.table);
}

}  // namespace postern
