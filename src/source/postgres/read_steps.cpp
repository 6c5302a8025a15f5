#include "source/postgres/read_steps.h"

#include "base/concat.h"
#include "source/books.h"
#include "source/postgres/identity.h"

namespace postern {
namespace {

// Text from the server can be a few times longer than the JSON that it becomes.
constexpr size_t kBytesKeptForEachShown = 8;
constexpr size_t kLargestKeptBuffer = 4 << 20;

}  // namespace

PgStatement queryStep(const Plan& plan, const SqlStatement& query) {
  return {query.text, query.parameters, true,
          size_t(plan.limits().reply_bytes) * kBytesKeptForEachShown};
}

void addPauseSteps(std::vector<PgStatement>& steps, const Caller& caller,
                   std::chrono::milliseconds timeout) {
  steps.push_back(bookkeeperStatement(timeout));
  steps.push_back({concat("SELECT 1 FROM public.ai_connection_settings", kPauseClause),
                   {caller.tenant.id, caller.user.value().id, caller.assistant()}});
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

bool hasLongRow(const PgResults& results) {
  return std::any_of(results.begin(), results.end(),
                     [](const PgResult& one) { return one.bytes() > kLargestKeptBuffer; });
}

}  // namespace postern
