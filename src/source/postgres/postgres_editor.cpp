#include "source/postgres/postgres_editor.h"

#include "postgres/array_literal.h"
#include "source/books.h"
#include "source/postgres/identity.h"
#include "source/postgres/postgres_writer.h"
#include "source/postgres/row_security.h"
#include "source/postgres/rows.h"
#include "source/postgres/table_shape.h"
#include "source/sql/sql_editor.h"
#include "state/postgres_transaction.h"

namespace postern {
namespace {

constexpr const char* kCheckAtOnce = "SET CONSTRAINTS ALL IMMEDIATE";
constexpr const char* kEndIfAbandoned = "SET LOCAL idle_in_transaction_session_timeout = '30s'";

// A commit would leave to the next caller what policies and triggers kept in the session. It is
// cleared before, since afterwards a pooler may give another connection. Triggers that were
// deferred run first, while they have the claims; and a pooler's session may have begun in another
// encoding.
std::vector<PgStatement> sessionClearingSteps() {
  return {{kCheckAtOnce},
          {"CLOSE ALL"},
          {"DISCARD TEMP"},
          {"RESET SESSION AUTHORIZATION"},
          {"RESET ROLE"},
          {"RESET ALL"},
          {"SET client_encoding = 'UTF8'"},
          {kEndIfAbandoned}};
}

// It switches between the caller's rights, for rows, and the login's, for the books.
class PostgresEditor final : public SqlEditor, private Transaction {
 public:
  PostgresEditor(PgConnection& connection, const Publication& publication)
      : connection_(connection),
        role_(publication.surface().catalog.role),
        patience_(publication.settings().limits.query_ms) {}

  Status transact(const EditWork& work) {
    // Immediate, so that a trial meets every constraint that a commit would.
    waiting_ = {{"BEGIN ISOLATION LEVEL READ COMMITTED"},
                {"DISCARD PLANS"},
                {kCheckAtOnce},
                {kEndIfAbandoned}};
    Status outcome = work(*this);
    // This fails after any failure that `work` passed over, where COMMIT would silently roll back.
    if (outcome) outcome = send(sessionClearingSteps()).map([](const PgResults& /*none*/) {});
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
    const PgStatement rollback{"ROLLBACK"};
    if (connection_.inTransaction()) (void)connection_.run({&rollback, 1}, deadline());
    return outcome;
  }

  Transaction& books() override { return *this; }

  Result<bool> hasBooks() override {
    ASSIGN_OR_RETURN(
        const auto found,
        queryOne("SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                 "WHERE nspname = $1 AND relname = 'ai_postern_format'",
                 {kBooksSchema}));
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

  Value stored(const Field& field, const Value& value) const override {
    if (std::holds_alternative<Null>(value)) return value;
    if (field.type == Type::Array) return arrayLiteral(Json::parse(pgText(value)), false);
    return field.isTemporal() ? pgMoment(instantOf(viewOf(value)).value()) : pgText(value);
  }

  Result<bool> wouldPermit(const Entity& table, const Cells& cells, ForeignKey::Action action,
                           size_t count) override {
    const bool deletes = action == ForeignKey::Action::Delete;
    bool is_permitted = false;
    const Status tried = attempt([&]() -> Result<bool> {
      RETURN_IF_ERROR(run(PostgresWriter().statementFor(
          RowWrite{deletes ? RowWrite::Verb::Delete : RowWrite::Verb::Update, table,
                   deletes ? Cells() : cells, cells})));
      is_permitted = changed_ == int64_t(count);
      return false;
    });
    if (!tried && tried.error().code != Code::NotAllowed) return fail(tried.error());
    return is_permitted;
  }

  Result<RowTally> tally() override {
    ASSIGN_OR_RETURN(const PgResults results, send({tallyStatement()}));
    return readTally(results[0]);
  }

 private:
  enum class Rights { Unknown, Login, Caller };

  Deadline deadline() const {
    return std::chrono::steady_clock::now() + patience_ + std::chrono::seconds(1);
  }

  void assume(Rights rights) {
    if (std::exchange(rights_, rights) == rights) return;
    if (rights == Rights::Login) return waiting_.push_back(bookkeeperStatement(patience_));
    waiting_.push_back({"SET LOCAL search_path TO DEFAULT"});
    if (!std::exchange(has_own_plans_, true)) waiting_.push_back({"DISCARD PLANS"});
    waiting_.push_back(identity_.value());
  }

  // With whatever was waiting. Gives the results of these alone.
  Result<PgResults> send(const std::vector<PgStatement>& statements) {
    if (failure_) return fail(*failure_);
    waiting_.insert(waiting_.end(), statements.begin(), statements.end());
    auto results = connection_.run(std::exchange(waiting_, {}), deadline());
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

  std::unique_ptr<SqlWriter> writer() const override { return std::make_unique<PostgresWriter>(); }

  // A savepoint is made at once: a statement that is refused unsent must not take it along.
  Status control(const std::string& sql) override {
    if (sql.starts_with("ROLLBACK TO")) {
      failure_.reset();
      waiting_.clear();
      rights_ = Rights::Unknown;
    }
    if (failure_) return fail(*failure_);
    waiting_.push_back({sql});
    return sql == "COMMIT" ? Status() : flush();
  }

  Result<TableShape> readShape(const Entity& table) override {
    assume(Rights::Caller);
    ASSIGN_OR_RETURN(const PgResults results, send(shapeStatements(table)));
    return readTableShape(table, results, constraints_[table.name]);
  }

  Cell shownValue(const Value& value, const Column& column, std::string& buffer) const override {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) return Null{};
    return decodeCell(*text, column.mask == Mask::None ? column.field->type : Type::Text, buffer);
  }

  Result<ValueRows> run(const SqlStatement& sql) override {
    assume(Rights::Caller);
    const auto results = send({{sql.text, sql.parameters, true}, safeguardStatement(sql)});
    if (!results) return refusalOf(results.error(), *sql.uses.at(0).entity);
    RETURN_IF_ERROR(checkSafeguards(sql, results->at(1)));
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

  Failure refusalOf(const Error& error, const Entity& table) {
    if (error.code == Code::NotAllowed)
      return fail(Code::NotAllowed, "The database does not let this person make that change.");
    const auto found = violationIn(connection_.fault(), table, constraints_[table.name]);
    if (!found) return fail(error);
    violation = found;
    return constraintFailure();
  }

  PgConnection& connection_;
  const std::string& role_;
  const std::chrono::milliseconds patience_;
  std::optional<PgStatement> identity_;
  Rights rights_ = Rights::Unknown;
  bool has_own_plans_ = false;  // A kept plan can hold another caller's claims.
  std::vector<PgStatement> waiting_;
  std::optional<Error> failure_;  // Until a savepoint is rolled back to.
  int64_t changed_ = 0;
  std::map<std::string, ConstraintTexts> constraints_;
};

}  // namespace

Status editPostgres(PgConnection& connection, const Publication& publication,
                    const EditWork& work) {
  return PostgresEditor(connection, publication).transact(work);
}

}  // namespace postern
