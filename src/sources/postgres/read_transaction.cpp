#include "sources/postgres/read_transaction.h"

#include "base/concat.h"
#include "sources/postgres/identity.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/row_security.h"
#include "sources/proposal_tables.h"

namespace postern {
namespace {

// The server stops a statement itself. This is the wait for it to say so.
constexpr std::chrono::seconds kGraceOfDatabase{1};
// Text from the server can be a few times longer than the JSON that it becomes.
constexpr size_t kBytesKeptForEachShown = 8;

// Gives a row if the caller has paused this connection. It needs the login's own rights.
PgStatement pauseStatement(const Caller& caller) {
  return {concat("SELECT 1 FROM public.ai_connection_settings", kPauseClause),
          {caller.tenant.id, caller.user.value().id, caller.assistant()}};
}

Async<Result<PgResults>> runAndRollBack(PgConnection& connection, std::vector<PgStatement> steps,
                                        Deadline deadline) {
  steps.emplace_back().text = "ROLLBACK";
  Result<PgResults> results = co_await connection.runAsync(steps, deadline + kGraceOfDatabase);
  if (connection.inTransaction()) {
    // If this fails too, the connection is not idle and the pool drops it.
    (void)co_await connection.runAsync(std::span(steps).last(1), deadline + kGraceOfDatabase);
  }
  co_return results;
}

}  // namespace

std::vector<SqlStatement> postgresStatementsOf(const Plan& plan) {
  const NamedQuery* named_query = plan.namedQuery();
  std::vector<SqlStatement> statements;
  statements.push_back(named_query != nullptr
                           ? PostgresWriter(plan.settings().time_zone).probeStatement(*named_query)
                           : PostgresWriter(plan.settings().time_zone).statementFor(plan));
  for (size_t i = 0; named_query != nullptr && i < named_query->parts.size(); ++i)
    statements.push_back(PostgresWriter(plan.settings().time_zone)
                             .statementFor(*named_query, named_query->parts[i]));
  return statements;
}

Async<Result<PgResults>> readInTransaction(PgConnection& connection, const Plan& plan,
                                           std::span<const SqlStatement> statements,
                                           Deadline deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  if (left.count() <= 0) co_return fail(Error{Code::Timeout});
  std::vector<PgStatement> steps(1);
  // Several statements need one snapshot.
  steps[0].text = statements.size() > 1 ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                        : "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY";
  steps.push_back(timeZoneStatement(plan.settings().time_zone));
  steps.push_back(identityStatement(plan.caller(), plan.catalog().role, left));
  const auto first_query = std::ssize(steps);
  const size_t most_bytes = size_t(plan.limits().reply_bytes) * kBytesKeptForEachShown;
  SqlStatement all;
  for (const SqlStatement& query : statements) {
    steps.push_back({query.text, query.parameters, true, most_bytes});
    all.uses.insert(all.uses.end(), query.uses.begin(), query.uses.end());
  }
  const size_t safeguards = steps.size();
  steps.push_back(safeguardStatement(all));
  if (plan.mayBePaused()) {
    steps.push_back(ownRightsStatement(left));
    steps.push_back(pauseStatement(plan.caller()));
  }
  const size_t last = steps.size() - 1;

  Result<PgResults> results = co_await runAndRollBack(connection, std::move(steps), deadline);
  if (!results) co_return results;
  if (Status standing = checkSafeguards(all, results->at(safeguards)); !standing)
    co_return fail(standing.error());
  if (plan.mayBePaused() && results->at(last).size() > 0) co_return connectionPaused();
  results->resize(safeguards);
  results->erase(results->begin(), results->begin() + first_query);
  co_return results;
}

}  // namespace postern
