#include "state/postgres_transaction.h"

namespace postern {
namespace {

constexpr int kStatementSeconds = 5;
constexpr size_t kMostWaitingStatements = 1000;

}  // namespace

PgStatement pgStatementOf(const std::string& sql, Parameters parameters) {
  PgStatement statement{sql};
  for (const Parameter& parameter : parameters) {
    // Text that PostgreSQL cannot store is bound as null, which likewise matches no stored value.
    const auto* text = std::get_if<std::string_view>(&parameter.cell);
    statement.parameters.push_back(text == nullptr || isPgText(*text) ? copyOf(parameter.cell)
                                                                      : Value());
  }
  return statement;
}

std::vector<StateRow> stateRowsOf(const PgResult& result) {
  std::vector<StateRow> rows(result.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t column = 0; column < result.columns(); ++column) {
      Value& value = rows[row].values.emplace_back();
      const auto text = result.cell(row, column);
      if (!text) continue;
      const auto integer = result.isInteger(column) ? parseInteger(*text) : std::nullopt;
      value = integer ? Value(*integer) : Value(std::string(*text));
    }
  }
  return rows;
}

Failure stateFailure(Error cause) {
  return fail({Code::Unavailable, "The server's state cannot answer.",
               cause.detail.empty() ? std::move(cause.message) : std::move(cause.detail)});
}

PostgresTransaction::PostgresTransaction(PgConnection& connection, Access access,
                                         std::string_view node)
    : connection_(connection), node_(node) {
  // A writer must see what was committed while it waited for a lock.
  add(access == Access::Read ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                             : "BEGIN ISOLATION LEVEL READ COMMITTED",
      {});
  // The server ends the transaction of a node that freezes, and so frees its locks.
  add(fmt::format(
          "SELECT set_config('search_path', '{0}', true), set_config('statement_timeout', "
          "'{1}s', true), set_config('idle_in_transaction_session_timeout', '{2}s', true){3}",
          kStateSchema, kStatementSeconds, access == Access::Read ? 0 : kStatementSeconds,
          access == Access::WriteBuffered ? ", set_config('synchronous_commit', 'off', true)" : ""),
      {});
  if (access == Access::Write) (void)excludeOtherWriters();
}

PostgresTransaction::~PostgresTransaction() {
  const PgStatement rollback{"ROLLBACK"};
  if (connection_.inTransaction())
    (void)connection_.run({&rollback, 1}, secondsFromNow(kStatementSeconds));
}

Status PostgresTransaction::excludeOtherWriters() {
  add("SELECT pg_advisory_xact_lock($1)", {kStateApplicationId});
  return {};
}

void PostgresTransaction::add(const std::string& sql, Parameters parameters) {
  waiting_.push_back(pgStatementOf(sql, parameters));
}

Result<PgResult> PostgresTransaction::send() {
  if (!failure_) {
    auto results =
        connection_.run(std::exchange(waiting_, {}), secondsFromNow(kStatementSeconds + 1));
    if (results) return std::move(results->back());
    failure_ = std::move(results.error());
  }
  return stateFailure(*failure_);
}

Result<std::vector<StateRow>> PostgresTransaction::query(const std::string& sql,
                                                         Parameters parameters) {
  add(sql, parameters);
  ASSIGN_OR_RETURN(const PgResult result, send());
  return stateRowsOf(result);
}

Result<int64_t> PostgresTransaction::execute(const std::string& sql, Parameters parameters) {
  add(sql, parameters);
  ASSIGN_OR_RETURN(const PgResult result, send());
  return result.changed();
}

Status PostgresTransaction::enqueue(const std::string& sql, Parameters parameters) {
  add(sql, parameters);
  if (waiting_.size() >= kMostWaitingStatements) RETURN_IF_ERROR(send());
  return {};
}

}  // namespace postern
