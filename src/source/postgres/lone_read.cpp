#include "source/postgres/lone_read.h"

#include "source/books.h"
#include "source/postgres/identity.h"
#include "source/postgres/kept_plans.h"
#include "source/postgres/postgres_writer.h"
#include "source/postgres/read_steps.h"
#include "source/postgres/row_security.h"

namespace postern {

std::vector<SqlStatement> postgresStatementsOf(const Plan& plan) {
  const Report* report = plan.report();
  std::vector<SqlStatement> statements;
  statements.push_back(report != nullptr ? PostgresWriter().probeStatement(*report)
                                         : PostgresWriter().statementFor(plan));
  for (size_t i = 0; report != nullptr && i < report->parts.size(); ++i)
    statements.push_back(PostgresWriter().statementFor(*report, report->parts[i]));
  return statements;
}

Async<Result<PgResults>> readAlone(PgConnection& connection, const Plan& plan,
                                   std::span<const SqlStatement> statements, Deadline deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  if (left.count() <= 0) co_return fail(Error{Code::Timeout});
  // Several statements need one snapshot, in which no later change to the catalog would show.
  const bool has_one_snapshot = statements.size() > 1;
  KeptPlans plans(connection, !has_one_snapshot);
  std::vector<PgStatement> steps(1);
  steps[0].text = has_one_snapshot ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                   : "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY";
  plans.addOpening(steps);
  steps.push_back(identityStatement(plan.caller(), plan.catalog().role, left));
  const auto first_query = std::ssize(steps);
  SqlStatement all;
  for (const SqlStatement& query : statements) {
    steps.push_back(queryStep(plan, query));
    all.uses.insert(all.uses.end(), query.uses.begin(), query.uses.end());
  }
  const size_t safeguards = steps.size();
  steps.push_back(safeguardStatement(all));
  if (plan.mayBePaused()) addPauseSteps(steps, plan.caller(), left);
  plans.addClosing(steps);

  Result<PgResults> results = co_await runAndRollBack(connection, std::move(steps), deadline);
  if (!results) co_return results;
  if (Status standing = checkSafeguards(all, results->at(safeguards)); !standing)
    co_return fail(standing.error());
  if (plans.areSound(*results)) {
    plans.keep();
  } else if (!plans.areFresh()) {
    co_return co_await readAlone(connection, plan, statements, deadline);
  }
  if (plan.mayBePaused() && results->at(safeguards + 2).size() > 0) co_return connectionPaused();
  results->resize(safeguards);
  results->erase(results->begin(), results->begin() + first_query);
  co_return results;
}

}  // namespace postern
