#include "sources/postgres/postgres_source.h"

#include <algorithm>

#include "base/text.h"
#include "sources/postgres/postgres_driver.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/row_security.h"
#include "sources/postgres/session.h"
#include "sources/proposal_tables.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kLongestIdle{60};
constexpr size_t kLargestKeptBuffer = 4 << 20;
// The server stops a statement at the deadline itself. Postern waits this much longer to hear of
// it.
constexpr std::chrono::seconds kGraceOfDatabase{1};
// Text from the server can be a few times longer than the JSON that it becomes.
constexpr size_t kBytesKeptForEachShown = 8;

// Returns whether libpq needed a large buffer for these results. It frees that only with the
// connection.
bool hasLongRow(const PgResults& results) {
  return std::any_of(results.begin(), results.end(),
                     [](const PgResult& one) { return one.bytes() > kLargestKeptBuffer; });
}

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

// Returns the one statement of a plan or, for a named query, its probes and then each of its parts.
std::vector<SqlStatement> postgresStatementsOf(const Plan& plan) {
  const TimeZone& zone = plan.settings().time_zone;
  const NamedQuery* named_query = plan.namedQuery();
  std::vector<SqlStatement> statements;
  statements.push_back(named_query != nullptr ? PostgresWriter(zone).probeStatement(*named_query)
                                              : PostgresWriter(zone).statementFor(plan));
  for (size_t i = 0; named_query != nullptr && i < named_query->parts.size(); ++i) {
    statements.push_back(
        PostgresWriter(zone, named_query).statementFor(*named_query, named_query->parts[i]));
  }
  return statements;
}

// Runs the statements in a transaction of their own, and returns a result for each. Fails if
// row-level security is no longer as published, or if the caller has paused this connection.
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

}  // namespace

PostgresSource::~PostgresSource() {
  for (const auto& by_url : pools_) {
    for (const auto& [url, pool] : by_url) pool->dropWaiters();
  }
}

Async<Status> PostgresSource::read(const Plan& plan, const RowReader& reader) {
  const std::vector<SqlStatement> statements = postgresStatementsOf(plan);
  const std::shared_ptr<PgPool> pool = poolFor(plan.source(), plan.settings().postgres);
  const Result<PgResults> results = co_await leaseAndRead(*pool, plan, statements);
  if (!results) co_return fail(results.error());
  co_return readPostgresRows(plan, *results, reader);
}

Async<Result<PgResults>> PostgresSource::leaseAndRead(PgPool& pool, const Plan& plan,
                                                      std::span<const SqlStatement> statements) {
  const Deadline deadline = plan.deadlineFromNow();
  const PgPool::LeasePtr lease = co_await pool.lease(plan.caller().subject);
  Result<PgResults> results;
  if (lease->connection)
    results = co_await readInTransaction(*lease->connection, plan, statements, deadline);
  // A pooled connection may have been closed unnoticed, so the read is tried once more on a new
  // one.
  if (!lease->connection ||
      (!results && !lease->connection->isIdle() && results.error().code == Code::Unavailable)) {
    lease->connection.reset();
    const auto connect = [&] {
      return openSourceSession(plan.source(), plan.settings().postgres, deadline);
    };
    auto connection = co_await offload(workers_, plan.source(), connect);
    if (!connection) co_return fail(connection.error());
    lease->connection = std::move(*connection);
    results = co_await readInTransaction(*lease->connection, plan, statements, deadline);
  }
  if (results && hasLongRow(*results)) lease->connection.reset();
  co_return results;
}

Status PostgresSource::edit(const Publication& publication, const Caller& caller,
                            const EditWork& work) {
  const std::string& url = publication.sourceOf(caller.tenant);
  const Settings& settings = publication.settings();
  const Deadline deadline =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(settings.limits.query_ms);
  const PgPool::LeasePtr lease = poolFor(url, settings.postgres)->leaseBlocking(caller.subject);
  if (!lease->connection) {
    ASSIGN_OR_RETURN(lease->connection, openSourceSession(url, settings.postgres, deadline));
  }
  return editPostgres(*lease->connection, publication, work);
}

std::shared_ptr<PgPool> PostgresSource::poolFor(const std::string& url,
                                                const PostgresSettings& settings) {
  const Deadline now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  if (now - last_sweep_ > kLongestIdle / 4) {
    last_sweep_ = now;
    for (const auto& by_url : pools_) {
      for (const auto& [key, pool] : by_url) pool->closeIdle(now - kLongestIdle);
    }
  }
  auto& pool = pools_.at(settings.fresh_connections ? 1 : 0)[url];
  if (!pool) pool = std::make_shared<PgPool>(settings.pool);
  pool->resize(settings.pool);
  return pool;
}

std::unique_ptr<Source> PostgresDriver::openSource(const SourceServices& services) const {
  return std::make_unique<PostgresSource>(services.workers);
}

}  // namespace postern
