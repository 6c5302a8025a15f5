#include "db/postgres/statement.h"
#include "sources/postgres/postgres_source.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/row_security.h"
#include "sources/postgres/session.h"
#include "sources/postgres/table_shape.h"
#include "sources/proposal_tables.h"
#include "sources/sql/sql_editor.h"
#include "state/postgres_transaction.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kGraceOfEdit{1};  // Lets the server report its own timeout first.
constexpr const char* kCheckAtOnce = "SET CONSTRAINTS ALL IMMEDIATE";
constexpr const char* kEndIfAbandoned = "SET LOCAL idle_in_transaction_session_timeout = '30s'";

// Switches between the caller's rights, for the application's rows, and the login's, for the
// proposal tables. The session keeps the database's own time zone, which the application's defaults
// and triggers expect.
class PostgresEditor final : public SqlEditor, private Transaction {
 public:
  PostgresEditor(PgConnection& connection, const Publication& publication, bool is_isolated)
      : connection_(connection),
        role_(publication.surface().catalog.role),
        patience_(publication.settings().limits.query_ms),
        zone_(publication.settings().time_zone),
        is_isolated_(is_isolated) {}

  /// After `transact`, returns whether the work must be run again in isolation.
  bool mustRestart() const { return must_restart_; }

  /// If it fails, the transaction may be left open.
  Status transact(const EditWork& work) {
    // A restart chains the transactions, so that a pooler does not hand out another session.
    const bool is_open = connection_.inTransaction();
    waiting_ = {{is_open ? "ROLLBACK AND CHAIN" : "BEGIN"},
                {is_isolated_ ? "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
                              : "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"},
                {kEndIfAbandoned}};
    Status outcome = work(*this);
    // If `work` ignored a failure, this statement reports it. COMMIT would silently roll back.
    if (outcome) outcome = send({{kCheckAtOnce}}).map([](const PgResults& /*none*/) {});
    if (outcome) {
      outcome = control("COMMIT");
      if (outcome) outcome = flush();
      if (!outcome && !connection_.isIdle()) {
        return fail(
            {Code::OutcomeUnknown,
             "The database was lost at the last moment, so this may or may not have been done. "
             "Look before you repeat it, or repeat it with the same idempotency_key.",
             outcome.error().detail});
      }
    }
    return outcome;
  }

  Transaction& proposalTables() override { return *this; }

  Result<bool> hasProposalTables() override {
    ASSIGN_OR_RETURN(
        const auto found,
        queryOne("SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                 "WHERE nspname = $1 AND relname = 'ai_postern_format'",
                 {kPrivateSchema}));
    return found.has_value();
  }

  Status runScript(const std::string& script) override {
    RETURN_IF_ERROR(execute(fmt::format("DO $script$ BEGIN\n{}\nEND $script$", script), {}));
    return {};
  }

  void actAs(const Caller& caller, bool as_assistant) override {
    identity_ = identityStatement(caller, role_, patience_, as_assistant);
    rights_ = Rights::Unknown;
    has_own_plans_ = false;
  }

  Result<Value> stored(const Entity& /*table*/, const Field& field, const Value& value) override {
    if (std::holds_alternative<Null>(value)) return value;
    if (field.isTemporal()) return Value(pgMoment(value, field, zone_));
    std::string text = pgText(value);
    if (field.type == Type::Array) text = arrayLiteral(Json::parse(text), false);
    return Value(withOffsets(text, field, zone_));
  }

  Result<bool> wouldPermit(const Permit& permit, const Cells& cells, size_t count) override {
    const Entity& table = permit.table();
    const bool deletes = permit.operation() == WriteOperation::Delete;
    bool is_permitted = false;
    const Status tried = attempt([&]() -> Result<bool> {
      RETURN_IF_ERROR(run(
          writer()->statementFor(RowWrite{deletes ? RowWrite::Verb::Delete : RowWrite::Verb::Update,
                                          table, deletes ? Cells() : cells, cells})));
      is_permitted = changed_ == int64_t(count);
      return false;
    });
    if (tried || tried.error().code == Code::NotAllowed) return is_permitted;
    // The rows that still refer to these may be deleted by the same cascade, which would then
    // succeed.
    const bool is_referred_to = violation && violation->kind == Violation::Kind::Reference;
    if (tried.error().code == Code::Constraint && is_referred_to && !table.meetsRls()) return true;
    return fail(tried.error());
  }

  Status isolate() override { return is_isolated_ ? Status() : restart(); }

  // FOR UPDATE needs the right to update, and skips the rows that update policies deny.
  Status lock(const Entity& table, const Cells& cells, std::span<const RowImage> rows) override {
    if (is_isolated_) return {};
    ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(table));
    const Filter any_row = Filter::constant(true);
    RowSearch search{table, cells, any_row, std::ssize(rows) + 1, shape->columns};
    search.gives_stored = false;
    SqlStatement locking = writer()->statementFor(search);
    locking.text += " FOR UPDATE";
    const auto locked = run(locking);
    if (!locked && isTransient(locked.error())) return fail(locked.error());
    const auto is_unchanged = [](const std::vector<Value>& now, const RowImage& row) {
      return now[0] == Value(row.version);
    };
    return locked && std::ranges::equal(*locked, rows, is_unchanged) ? Status() : restart();
  }

  void deferConstraints() override { waiting_.push_back({"SET CONSTRAINTS ALL DEFERRED"}); }

  Status checkDeferred() override {
    assume(Rights::Caller);
    const auto checked = send({{kCheckAtOnce, {}, true}});
    return checked ? Status() : refusalOf(checked.error(), last_written_, true);
  }

  Result<RowTally> tally() override {
    ASSIGN_OR_RETURN(const PgResults results, send({tallyStatement()}));
    return readTally(results[0]);
  }

  // In isolation, a visible row whose xmin is not older than this transaction was written by it.
  // The lower bound leaves out nearly all rows from before a wraparound of transaction ids.
  Result<std::vector<Cells>> writtenRows(const Entity& table) override {
    ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(table));
    const Cells no_cells;
    const Filter any_row = Filter::constant(true);
    RowSearch search{table, no_cells, any_row, kMostComparedRows + 1, shape->row_id};
    search.extra_test = "pg_catalog.age(xmin) BETWEEN -1000000 AND 0";
    return storedCellsOf(std::move(search));
  }

 private:
  enum class Rights { Unknown, Login, Caller };

  Deadline deadline() const { return std::chrono::steady_clock::now() + patience_ + kGraceOfEdit; }

  // Makes every later statement fail too, so that no caller can ignore the restart.
  Failure restart() {
    must_restart_ = true;
    failure_ = {Code::Unavailable, "Others keep changing these records. Try again shortly."};
    return fail(*failure_);
  }

  void assume(Rights rights) {
    if (std::exchange(rights_, rights) == rights) return;
    if (rights == Rights::Login) return waiting_.push_back(ownRightsStatement(patience_));
    waiting_.push_back({"SET LOCAL search_path TO DEFAULT"});
    if (!std::exchange(has_own_plans_, true)) waiting_.push_back({"DISCARD PLANS"});
    waiting_.push_back(identity_.value());
  }

  // Sends the waiting statements and then these, and returns the results of these alone.
  Result<PgResults> send(const std::vector<PgStatement>& statements) {
    if (failure_) return fail(*failure_);
    waiting_.insert(waiting_.end(), statements.begin(), statements.end());
    auto results = connection_.run(std::exchange(waiting_, {}), deadline());
    if (!results && is_isolated_ && connection_.fault().state == "40001") return restart();
    if (!results) {
      failure_ = results.error();
      return results;
    }
    results->erase(results->begin(), results->end() - std::ssize(statements));
    return results;
  }

  Status flush() {
    if (!waiting_.empty()) RETURN_IF_ERROR(send({}));
    return {};
  }

  Result<std::vector<StateRow>> query(const std::string& sql, Parameters parameters) override {
    assume(Rights::Login);
    ASSIGN_OR_RETURN(const PgResults results, send({pgStatementOf(sql, parameters)}));
    changed_ = results[0].changed();
    return stateRowsOf(results[0]);
  }

  Result<int64_t> execute(const std::string& sql, Parameters parameters) override {
    RETURN_IF_ERROR(query(sql, parameters));
    return changed_;
  }

  std::string_view forUpdate() const override { return " FOR UPDATE"; }
  std::string_view node() const override { return {}; }

  std::unique_ptr<SqlWriter> writer() const override {
    return std::make_unique<PostgresWriter>(zone_);
  }

  // A savepoint is sent at once. If it waited, it would be lost with a statement that fails before
  // it is sent.
  Status control(const std::string& sql) override {
    if (sql.starts_with("ROLLBACK TO") && !must_restart_) {
      failure_.reset();
      waiting_.clear();
      rights_ = Rights::Unknown;
    }
    if (failure_) return fail(*failure_);
    waiting_.push_back({sql});
    return sql == "COMMIT" ? Status() : flush();
  }

  Result<std::optional<Entity>> readTable(const std::string& name) override {
    ASSIGN_OR_RETURN(const PgResults results, send({tableStatement(name)}));
    return readNamedTable(results[0]);
  }

  Result<TableShape> readShape(const Entity& table) override {
    assume(Rights::Caller);
    ASSIGN_OR_RETURN(const PgResults results, send(shapeStatements(table)));
    return readTableShape(table, results, constraints_[table.name]);
  }

  Cell shownValue(const Value& value, const Column& column, std::string& buffer) const override {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) return Null{};
    if (column.mask != Mask::None) return std::string_view(*text);
    return decodeCell(*text, column.field->type, zone_, buffer);
  }

  Result<ValueRows> run(const SqlStatement& sql) override {
    assume(Rights::Caller);
    const Entity& table = *sql.uses.at(0).entity;
    const bool is_write = !sql.text.starts_with("SELECT");
    if (is_write) last_written_ = {.name = table.name, .table = table.table};
    const auto results = send({{sql.text, sql.parameters, true}, safeguardStatement({&sql, 1})});
    if (!results) return refusalOf(results.error(), table, is_write);
    RETURN_IF_ERROR(checkSafeguards({&sql, 1}, results->at(1)));
    const PgResult& result = results->at(0);
    changed_ = result.changed();
    ValueRows rows(result.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t column = 0; column < result.columns(); ++column) {
        const auto text = result.cell(row, column);
        rows[row].push_back(text ? Value(std::string(*text)) : Value());
      }
    }
    return rows;
  }

  Failure refusalOf(const Error& error, const Entity& table, bool is_write) {
    if (must_restart_) return fail(error);
    if (error.code == Code::NotAllowed)
      return fail(Code::NotAllowed, "The database does not let this person make that change.");
    const auto found = violationIn(connection_.fault(), table, constraints_[table.name], is_write);
    if (!found && is_write && !isFaultOfServer(connection_.fault()))
      return sourceFault("One of the database's views, triggers or rules fails on this change.",
                         error.detail);
    if (!found) return fail(error);
    violation = found;
    return constraintFailure();
  }

  PgConnection& connection_;
  const std::string& role_;
  const std::chrono::milliseconds patience_;
  const TimeZone zone_;
  const bool is_isolated_;
  bool must_restart_ = false;
  std::optional<PgStatement> identity_;
  Rights rights_ = Rights::Unknown;
  bool has_own_plans_ = false;  // A kept plan can hold another caller's claims.
  std::vector<PgStatement> waiting_;
  std::optional<Error> failure_;  // It stands until a rollback to a savepoint.
  int64_t changed_ = 0;
  Entity last_written_;  // Only its names are set.
  std::map<std::string, ConstraintTexts> constraints_;
};

}  // namespace

Status editPostgres(PgConnection& connection, const Publication& publication,
                    const EditWork& work) {
  const std::chrono::milliseconds patience(publication.settings().limits.query_ms);
  const Deadline last_start = std::chrono::steady_clock::now() + 2 * patience;
  Status outcome;
  for (bool is_isolated = false;; is_isolated = true) {
    PostgresEditor editor(connection, publication, is_isolated);
    outcome = editor.transact(work);
    if (!editor.mustRestart() || (is_isolated && std::chrono::steady_clock::now() >= last_start))
      break;
  }
  if (connection.inTransaction())
    (void)connection.query({"ROLLBACK"},
                           std::chrono::steady_clock::now() + patience + kGraceOfEdit);
  return outcome;
}

}  // namespace postern
