#include <sqlite3.h>

#include "db/sqlite/connection.h"
#include "sources/loading.h"
#include "sources/sqlite/date_forms.h"
#include "sources/sqlite/functions.h"
#include "sources/sqlite/sqlite_driver.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

// Returns a column's default as an expression. SQLite takes "word" and word for text only in the
// column's declaration.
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

class SqliteOwnerTransaction final : public OwnerTransaction {
 public:
  explicit SqliteOwnerTransaction(std::unique_ptr<SqliteConnection> connection)
      : connection_(std::move(connection)) {
    defineSqlFunctions(*connection_);
  }

  Result<int64_t> run(const std::string& sql, const Parameters& parameters) override {
    const int64_t before = sqlite3_total_changes64(connection_->handle());
    RETURN_IF_ERROR(eachRow(sql, parameters, [](const SqliteStatement& /*row*/) {}));
    // sqlite3_changes64 keeps an earlier statement's count until another one changes rows.
    if (sqlite3_total_changes64(connection_->handle()) == before) return 0;
    return sqlite3_changes64(connection_->handle());
  }

  Result<std::vector<Strings>> query(const std::string& sql,
                                     const Parameters& parameters) override {
    std::vector<Strings> rows;
    RETURN_IF_ERROR(eachRow(sql, parameters, [&](const SqliteStatement& row) {
      Strings& texts = rows.emplace_back();
      for (int column = 0; column < row.columnCount(); ++column)
        texts.push_back(loadedText(copyOf(row.cell(column))));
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
    ASSIGN_OR_RETURN(
        const auto columns,
        query("SELECT name, lower(type), dflt_value, hidden, pk = 1 AND NOT EXISTS "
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
          .default_sql = sqliteDefault(column[2]),
          .is_computed = column[3] != "0",
          .is_numbered = column[4] == "1",
          .holds_json = column[1].starts_with("json"),
          .leads_index = column[4] == "1" || column[5] == "1"};
    }
    // OR ABORT is added only where the table needs it, since it also overrides its triggers'
    // statements.
    ASSIGN_OR_RETURN(
        const auto chooses,
        query("SELECT 1 FROM main.sqlite_schema WHERE name = ? AND sql LIKE '%conflict%'",
              {table.name}));
    if (!chooses.empty()) facts.on_conflict = " OR ABORT";
    ASSIGN_OR_RETURN(
        const auto skipping,
        query("SELECT 1 FROM main.sqlite_schema WHERE type = 'trigger' AND tbl_name = ? "
              "COLLATE NOCASE AND sql LIKE '%raise%ignore%'",
              {table.name}));
    facts.may_divert = !skipping.empty();
    return facts;
  }

  Status createCorpusTable() override {
    return runScript(fmt::format(
        "CREATE TABLE main.{} (id INTEGER PRIMARY KEY, title text, source text, body text)",
        kCorpusTable));
  }

  Status ensureSearchIndex(const Catalog& catalog, const SearchTarget& target) override {
    if (catalog.find(searchIndexName(target.entity)) != nullptr) return {};
    return runScript(sqliteSearchIndex(target));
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
    failed_constraint_ = error.detail.substr(lead == std::string::npos ? 0 : lead + kLead.size());
    const bool is_of_values = contains(std::array{SQLITE_CONSTRAINT, SQLITE_MISMATCH},
                                       sqlite3_errcode(connection_->handle()));
    return fail(is_of_values ? Code::Constraint : error.code, "The database says: {}.",
                error.detail);
  }

  const std::unique_ptr<SqliteConnection> connection_;
  DateForms dates_{*connection_};
};

class SqliteLoading final : public Loading {
 public:
  using Mode = SqliteConnection::Mode;

  Result<std::unique_ptr<OwnerTransaction>> begin(const std::string& url, const Path& folder,
                                                  const std::string& /*role*/,
                                                  bool creates) const override {
    ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
    ASSIGN_OR_RETURN(auto connection,
                     SqliteConnection::open(file, creates ? Mode::Create : Mode::ReadWrite));
    std::unique_ptr<OwnerTransaction> transaction =
        std::make_unique<SqliteOwnerTransaction>(std::move(connection));
    RETURN_IF_ERROR(transaction->runScript(
        "PRAGMA temp_store = FILE; PRAGMA main.cache_size = -32768; BEGIN IMMEDIATE"));
    return transaction;
  }

  std::string_view appSchemaFile() const override { return "schema.sql"; }

  // The sample's SQL finds the id of its tenant in temp.sample.
  Status createApp(const std::string& url, const Path& folder,
                   const AppScripts& scripts) const override {
    ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
    ASSIGN_OR_RETURN(const auto database, SqliteConnection::open(file, Mode::Create));
    return database->executeScript(
        fmt::format("BEGIN;\n{}\nCREATE TEMP TABLE sample AS SELECT '{}' AS tenant;\n{}\nCOMMIT;",
                    scripts.schema, scripts.sample_tenant, scripts.sample));
  }

  const LoadSyntax& syntax() const override {
    static constexpr LoadSyntax kSyntax{.temporary_schema = "temp",
                                        .line_type = "INTEGER",
                                        .exact_collation = " COLLATE BINARY",
                                        .differs = "{0} IS NOT {1} COLLATE BINARY",
                                        .needs_indexes = true};
    return kSyntax;
  }

  std::string tableName(const Entity& table) const override {
    return "main." + quoteIdentifier(table.name);
  }

  std::string dateLiteral(const std::string& iso_date) const override {
    return "'" + iso_date + "'";
  }

  NewTable newTable(const std::string& name) const override {
    return {
        {.name = name, .row_id = "rowid"}, quoteIdentifier(name), "(lower(hex(randomblob(12))))"};
  }

  NewColumn newColumn(Type type) const override {
    static const std::map<Type, std::string_view> types{
        {Type::Text, "TEXT"},         {Type::Integer, "INTEGER"}, {Type::Real, "REAL"},
        {Type::Boolean, "BOOLEAN"},   {Type::Date, "DATE"},       {Type::DateTime, "DATETIME"},
        {Type::Document, "JSON TEXT"}};
    const bool is_text = type == Type::Text || type == Type::Document;
    return {types.at(type), is_text ? "text binary" : "numeric binary"};
  }

  std::string newIndexSql(const NewTable& table, std::string_view column) const override {
    return fmt::format("CREATE INDEX {} ON {} ({})",
                       quoteIdentifier(fmt::format("{} by {}", table.entity.name, column)),
                       table.name, column);
  }
};

}  // namespace

const Loading& sqliteLoading() {
  static const SqliteLoading loading;
  return loading;
}

}  // namespace postern
