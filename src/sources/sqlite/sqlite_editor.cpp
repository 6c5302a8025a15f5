#include <boost/algorithm/string/erase.hpp>
#include <sqlite3.h>

#include "db/sqlite/errors.h"
#include "sources/sql/sql_editor.h"
#include "sources/sqlite/date_forms.h"
#include "sources/sqlite/guarded_connection.h"
#include "sources/sqlite/schema.h"
#include "sources/sqlite/sqlite_source.h"
#include "sources/sqlite/sqlite_writer.h"
#include "state/sqlite_transaction.h"

namespace postern {
namespace {

class SqliteEditor final : public SqlEditor {
 public:
  SqliteEditor(std::unique_ptr<SqliteConnection> connection, std::chrono::milliseconds patience,
               TimeZone zone)
      : connection_(std::move(connection)), patience_(patience), zone_(zone) {
    sqlite3_preupdate_hook(plain().handle(), noteRow, this);
  }

  Status transact(const EditWork& work) {
    renewDeadline();
    RETURN_IF_ERROR(plain().execute("BEGIN IMMEDIATE"));
    RETURN_IF_ERROR(connection_.noticeSchemaChanges());
    RETURN_IF_ERROR(work(*this));
    return control("COMMIT");
  }

  Transaction& proposalTables() override {
    renewDeadline();
    return transaction_;
  }

  Result<bool> hasProposalTables() override {
    ASSIGN_OR_RETURN(const auto found,
                     proposalTables().queryOne(
                         "SELECT 1 FROM sqlite_schema WHERE name = 'ai_postern_format'", {}));
    return found.has_value();
  }

  Status runScript(const std::string& script) override {
    RETURN_IF_ERROR(transaction_.checkOpen());
    return plain().executeScript(script);
  }

  void actAs(const Caller& /*caller*/, bool /*as_assistant*/) override {}
  Result<Value> stored(const Entity& table, const Field& field, const Value& value) override {
    renewDeadline();
    return dates_.stored(table, field, value, zone_);
  }

  Result<bool> wouldPermit(const Permit& /*permit*/, const Cells& /*cells*/,
                           size_t /*count*/) override {
    return true;
  }

  // These have nothing to do, because the transaction holds the file's write lock.
  Status isolate() override { return {}; }
  Status lock(const Entity& /*table*/, const Cells& /*cells*/,
              std::span<const RowImage> /*rows*/) override {
    return {};
  }

  void deferConstraints() override {}

  Status checkDeferred() override {
    int unmet = 0;
    int peak = 0;
    sqlite3_db_status(plain().handle(), SQLITE_DBSTATUS_DEFERRED_FKS, &unmet, &peak, 0);
    if (unmet == 0) return {};
    violation = Violation{Violation::Kind::Reference};
    return constraintFailure();
  }

  Result<RowTally> tally() override {
    if (!std::exchange(knows_keys_, true)) {
      ASSIGN_OR_RETURN(
          const auto columns,
          proposalTables().query(
              "SELECT t.name, c.cid FROM pragma_table_list t, pragma_table_xinfo(t.name) c WHERE "
              "t.type = 'table' AND t.wr AND c.pk ORDER BY c.pk",
              {}));
      for (const StateRow& row : columns) key_columns_[row.text(0)].push_back(int(row.integer(1)));
    }
    // Triggers keep a search index in step with its table, in an undo too, so it is not counted.
    ASSIGN_OR_RETURN(
        const auto indexes,
        proposalTables().query("SELECT name FROM pragma_table_list WHERE type = 'shadow'", {}));
    for (const StateRow& row : indexes) tally_.erase(row.text(0));
    return RowTally{tally_};
  }

  Result<std::vector<Cells>> writtenRows(const Entity& table) override {
    ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(table));
    std::vector<Cells> ids;
    for (const std::vector<Value>& values : written_[table.name]) {
      Cells& id = ids.emplace_back();
      for (size_t i = 0; i < values.size(); ++i) id[shape->row_id.at(i)] = values[i];
    }
    return ids;
  }

 private:
  // SQLite calls this before it changes any row, whatever the cause.
  static void noteRow(void* self, sqlite3* handle, int event, const char* /*database*/,
                      const char* table, sqlite3_int64 /*old_id*/, sqlite3_int64 new_id) {
    SqliteEditor& editor = *static_cast<SqliteEditor*>(self);
    ++editor.tally_[table][event == SQLITE_INSERT   ? Inserted
                           : event == SQLITE_UPDATE ? Updated
                                                    : Deleted];
    ValueRows& written = editor.written_[table];
    if (event == SQLITE_DELETE || std::ssize(written) > kMostComparedRows) return;
    std::vector<Value>& id = written.emplace_back();
    const auto key = editor.key_columns_.find(table);
    if (key == editor.key_columns_.end()) return id.push_back(int64_t{new_id});
    for (const int column : key->second) {
      sqlite3_value* value = nullptr;
      sqlite3_preupdate_new(handle, column, &value);
      id.push_back(value == nullptr ? Value() : copyOf(cellOf(value)));
    }
  }

  SqliteConnection& plain() const { return connection_.plain(); }
  void renewDeadline() { connection_.setDeadline(std::chrono::steady_clock::now() + patience_); }

  std::unique_ptr<SqlWriter> writer() const override {
    return std::make_unique<SqliteWriter>(zone_);
  }
  Status control(const std::string& sql) override { return proposalTables().enqueue(sql, {}); }
  Result<std::optional<Entity>> readTable(const std::string& name) override {
    ASSIGN_OR_RETURN(
        const auto kind,
        proposalTables().queryOne("SELECT type FROM pragma_table_list WHERE schema = 'main' AND "
                                  "name = $1",
                                  {name}));
    if (!kind) return std::optional<Entity>();
    return std::optional(Entity{.name = name, .is_view = kind->text(0) != "table"});
  }
  Result<TableShape> readShape(const Entity& table) override {
    renewDeadline();
    return readSqliteShape(plain(), table);
  }
  Cell shownValue(const Value& value, const Column& /*column*/,
                  std::string& /*buffer*/) const override {
    return viewOf(value);
  }

  Result<ValueRows> run(const SqlStatement& sql) override {
    RETURN_IF_ERROR(transaction_.checkOpen());
    renewDeadline();
    auto statement = connection_.start(sql);
    if (!statement && statement.error().detail.find("generated column") != std::string::npos) {
      violation = Violation{Violation::Kind::Generated, statement.error().detail};
      return constraintFailure();
    }
    auto rows = statement ? statement->rest() : Result<ValueRows>(fail(statement.error()));
    if (rows) return rows;
    const int code = sqlite3_extended_errcode(plain().handle());
    // Postern's statement was checked against the schema, so this error comes from the
    // application's triggers or views.
    if ((code & 0xFF) == SQLITE_ERROR && !sql.text.starts_with("SELECT"))
      return lastSqliteError(plain().handle());
    if ((code & 0xFF) != SQLITE_CONSTRAINT && code != SQLITE_MISMATCH) return rows;
    violation = violationOf(code, rows.error().detail, sql.uses.at(0).entity->name);
    return constraintFailure();
  }

  // A trigger may have broken another table's constraint, whose wording the caller must not see.
  Violation violationOf(int code, const std::string& message, const std::string& table) {
    using Kind = Violation::Kind;
    const std::string words(trim(message.substr(message.find(':') + 1)));
    const std::string columns =
        words.starts_with(table + ".") ? boost::erase_all_copy(words, table + ".") : "";
    switch (code) {
      case SQLITE_CONSTRAINT_UNIQUE:
      case SQLITE_CONSTRAINT_PRIMARYKEY:
      case SQLITE_CONSTRAINT_ROWID:
        return {Kind::Taken, columns};
      case SQLITE_CONSTRAINT_NOTNULL:
        return {Kind::Missing, columns};
      case SQLITE_CONSTRAINT_CHECK: {
        const auto own = proposalTables().queryOne(
            "SELECT 1 FROM sqlite_schema WHERE name = $1 AND instr(sql, $2) > 0", {table, words});
        return {Kind::Check, own && *own ? words : ""};
      }
      case SQLITE_CONSTRAINT_FOREIGNKEY:
      case SQLITE_CONSTRAINT_TRIGGER:  // ON DELETE RESTRICT reports this code too.
        return {message.starts_with("FOREIGN KEY") ? Kind::Reference : Kind::Raised, message};
      default:
        return {Kind::BadValue};
    }
  }

  RowCounts tally_;
  std::map<std::string, ValueRows> written_;  // The row ids of inserts and updates, by table.
  std::map<std::string, std::vector<int>> key_columns_;  // Of the tables WITHOUT ROWID.
  bool knows_keys_ = false;
  GuardedConnection connection_;
  SqliteTransaction transaction_{connection_.plain()};
  DateForms dates_{connection_.plain()};
  const std::chrono::milliseconds patience_;
  const TimeZone zone_;
};

}  // namespace

Status editSqliteFile(const Path& file, std::chrono::milliseconds patience, const EditWork& work,
                      const TimeZone& zone) {
  ASSIGN_OR_RETURN(auto connection,
                   SqliteConnection::open(file, SqliteConnection::Mode::ReadWrite));
  return SqliteEditor(std::move(connection), patience, zone).transact(work);
}

}  // namespace postern
