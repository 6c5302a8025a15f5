#include "sources/postgres/read_transaction.h"

#include "base/concat.h"
#include "sources/postgres/identity.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/row_security.h"
#include "sources/proposal_tables.h"

namespace postern {
namespace {

// The server stops a statement at the deadline itself. Postern waits this much longer to hear of
// it.
constexpr std::chrono::seconds kGraceOfDatabase{1};
// Text from the server can be a few times longer than the JSON that it becomes.
constexpr size_t kBytesKeptForEachShown = 8;

// Returns a query that has a row if the caller has paused this connection. It needs the login's own
// rights.
PgStatement pauseStatement(const Caller& caller) {
  return {concat("SELECT 1 FROM public.ai_connection_settings", kPauseClause),
          {caller.tenant.id, caller.user.value().id, caller.assistant()}};
}

// Where the results of a read are in those of its pipeline.
struct ReadSteps {
  size_t first_query = 0;
  size_t safeguards = 0;
  std::optional<size_t> pause;
};

ReadSteps addReadSteps(PgPipeline& pipeline, const Plan& plan,
                       std::span<const SqlStatement> queries, std::chrono::milliseconds timeout) {
  // Several queries must see one snapshot.
  pipeline.add({queries.size() > 1 ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                   : "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"});
  pipeline.add(timeZoneStatement(plan.settings().time_zone));
  pipeline.add(identityStatement(plan.caller(), plan.catalog().role, timeout));
  ReadSteps steps{.first_query = pipeline.statements.size()};
  const size_t most_bytes = size_t(plan.limits().reply_bytes) * kBytesKeptForEachShown;
  for (const SqlStatement& query : queries)
    pipeline.add({query.text, query.parameters, true, most_bytes});
  steps.safeguards = pipeline.add(safeguardStatement(queries));
  if (plan.mayBePaused()) {
    pipeline.add(ownRightsStatement(timeout));
    steps.pause = pipeline.add(pauseStatement(plan.caller()));
  }
  return steps;
}

Async<Result<PgResults>> runAndRollBack(PgConnection& connection, PgPipeline& pipeline,
                                        Deadline deadline) {
  pipeline.add({"ROLLBACK"});
  const std::span<const PgStatement> steps = pipeline.statements;
  Result<PgResults> results = co_await connection.runAsync(steps, deadline + kGraceOfDatabase);
  if (connection.inTransaction()) {
    // If this fails too, the connection is not idle and the pool drops it.
    (void)co_await connection.runAsync(steps.last(1), deadline + kGraceOfDatabase);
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
  PgPipeline pipeline;
  const ReadSteps steps = addReadSteps(pipeline, plan, statements, left);
  Result<PgResults> results = co_await runAndRollBack(connection, pipeline, deadline);
  if (!results) co_return results;
  if (Status intact = checkSafeguards(statements, results->at(steps.safeguards)); !intact)
    co_return fail(intact.error());
  if (steps.pause && results->at(*steps.pause).size() > 0) co_return connectionPaused();
  results->erase(results->begin(), results->begin() + std::ptrdiff_t(steps.first_query));
  results->resize(statements.size());
  co_return results;
}

}  // namespace postern
