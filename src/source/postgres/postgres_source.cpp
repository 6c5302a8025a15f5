#include "source/postgres/postgres_source.h"

#include "postgres/pool.h"
#include "source/books.h"
#include "source/postgres/identity.h"
#include "source/postgres/postgres_editor.h"
#include "source/postgres/postgres_writer.h"
#include "source/postgres/row_security.h"
#include "source/postgres/rows.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kLongestIdle{60};
// The server stops the query itself. This is the wait for it to say so.
constexpr std::chrono::seconds kGrace{1};
// Text from the server can be a few times longer than the JSON that it becomes.
constexpr size_t kBytesKeptForEachShown = 8;
constexpr size_t kLargestKeptBuffer = 4 << 20;

// An IMMUTABLE function is evaluated once for a kept plan, PL/pgSQL's own plans too. One that reads
// the claims, as policies' helpers do, would go on giving its first caller's answer. So plans are
// discarded for each call, unless that same call finds no such function that could.
// Languages 12 and 13 are "internal" and "c".
constexpr const char* kFindImmutableFunction = R"(
SELECT 1 FROM pg_catalog.pg_proc p WHERE oid >= 16384 AND provolatile = 'i' AND prokind = 'f'
  AND prolang NOT IN (12, 13)
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_proc'::regclass
    AND objid = p.oid AND deptype = 'e') LIMIT 1)";

Result<std::unique_ptr<PgConnection>> connectToSource(const std::string& url,
                                                      const PostgresSettings& settings,
                                                      Deadline deadline) {
  if (std::chrono::steady_clock::now() >= deadline) return fail(Error{Code::Timeout});
  auto connection = PgConnection::open(url);
  if (!connection && connection.error().code != Code::Unavailable) {
    return fail({Code::Unavailable, "The database cannot be opened. Tell its owner.",
                 connection.error().message});
  }
  if (connection && settings.direct) (*connection)->nameStatements(true);
  return connection;
}

// The statements of one read: a report's probes and each of its parts, or else one.
struct Reading {
  explicit Reading(const Plan& plan) {
    const Report* report = plan.report();
    statements.push_back(report != nullptr ? PostgresWriter().probeStatement(*report)
                                           : PostgresWriter().statementFor(plan));
    for (size_t i = 0; report != nullptr && i < report->parts.size(); ++i)
      statements.push_back(PostgresWriter().statementFor(*report, report->parts[i]));
    for (const SqlStatement& one : statements)
      all.uses.insert(all.uses.end(), one.uses.begin(), one.uses.end());
  }

  // The steps of its transaction.
  static constexpr size_t kPlansStep = 1;
  static constexpr size_t kFirstQueryStep = 3;
  size_t safeguardsStep() const { return kFirstQueryStep + statements.size(); }
  size_t pauseStep() const { return safeguardsStep() + 2; }

  std::vector<SqlStatement> statements;
  SqlStatement all;  // What any of them uses.
};

Async<Result<PgResults>> runRead(PgConnection& connection, const Plan& plan, const Reading& sql,
                                 Deadline deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  if (left.count() <= 0) co_return fail(Error{Code::Timeout});
  std::vector<PgStatement> steps(Reading::kFirstQueryStep);
  steps[0].text = sql.statements.size() > 1 ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                            : "BEGIN READ ONLY";
  steps[Reading::kPlansStep].text =
      connection.namesStatements() ? kFindImmutableFunction : "DISCARD PLANS";
  steps.back() = identityStatement(plan.caller(), plan.catalog().role, left);
  for (const SqlStatement& query : sql.statements)
    steps.push_back({query.text, query.parameters, true,
                     size_t(plan.limits().reply_bytes) * kBytesKeptForEachShown});
  steps.push_back(safeguardStatement(sql.all));
  if (const Caller& caller = plan.caller(); plan.mayBePaused()) {
    steps.push_back(bookkeeperStatement(left));
    steps.push_back({fmt::format("SELECT 1 FROM public.ai_connection_settings{}", kPauseClause),
                     {caller.tenant.id, caller.user.value().id, caller.assistant()}});
  }
  // Not COMMIT: this also undoes any setting that a policy's function made for the session.
  steps.emplace_back().text = "ROLLBACK";
  Result<PgResults> results = co_await connection.runAsync(steps, deadline + kGrace);
  if (connection.inTransaction()) {
    // If this fails too, the connection is not idle and the pool drops it.
    (void)co_await connection.runAsync(std::span(steps).last(1), deadline + kGrace);
  }
  if (results && results->at(Reading::kPlansStep).size() > 0) {
    connection.nameStatements(false);
    co_return co_await runRead(connection, plan, sql, deadline);
  }
  co_return results;
}

}  // namespace

Async<Status> PostgresSource::read(const Plan& plan, const RowReader& reader) {
  const Deadline deadline = plan.deadlineFromNow();
  const Reading sql(plan);
  const std::shared_ptr<PgPool> pool = poolFor(plan.source(), plan.settings().postgres);
  PgPool::LeasePtr lease = co_await pool->lease(plan.caller().subject);
  Result<PgResults> results;
  if (lease->connection) results = co_await runRead(*lease->connection, plan, sql, deadline);
  // A kept connection may have died unseen, or hold a statement that the schema has outgrown.
  if (!lease->connection ||
      (!results && !lease->connection->isIdle() && results.error().code != Code::Timeout)) {
    lease->connection.reset();
    const auto connect = [&] {
      return connectToSource(plan.source(), plan.settings().postgres, deadline);
    };
    auto connection = co_await offload(workers_, plan.source(), connect);
    if (!connection) co_return fail(connection.error());
    lease->connection = std::move(*connection);
    results = co_await runRead(*lease->connection, plan, sql, deadline);
  }
  // libpq never gives back the buffer that a long row needed.
  if (results && std::any_of(results->begin(), results->end(),
                             [](const PgResult& one) { return one.bytes() > kLargestKeptBuffer; }))
    lease->connection.reset();
  lease.reset();
  if (!results) co_return fail(results.error());
  if (Status standing = checkSafeguards(sql.all, results->at(sql.safeguardsStep())); !standing)
    co_return standing;
  if (plan.mayBePaused() && results->at(sql.pauseStep()).size() > 0) co_return connectionPaused();
  co_return readPostgresRows(plan, std::span(*results).subspan(Reading::kFirstQueryStep), reader);
}

Status PostgresSource::edit(const Publication& publication, const Caller& caller,
                            const EditWork& work) {
  const std::string& url = publication.sourceOf(caller.tenant);
  const Settings& settings = publication.settings();
  const Deadline deadline =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(settings.limits.query_ms);
  const PgPool::LeasePtr lease = poolFor(url, settings.postgres)->leaseBlocking(caller.subject);
  if (!lease->connection) {
    ASSIGN_OR_RETURN(lease->connection, connectToSource(url, settings.postgres, deadline));
  }
  return editPostgres(*lease->connection, publication, work);
}

std::shared_ptr<PgPool> PostgresSource::poolFor(const std::string& url,
                                                const PostgresSettings& settings) {
  const Deadline now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  if (now - last_sweep_ > kLongestIdle / 4) {
    last_sweep_ = now;
    for (const auto& [key, pool] : pools_) pool->closeIdle(now - kLongestIdle);
  }
  auto& pool = pools_[{url, settings.direct}];
  if (!pool) pool = std::make_shared<PgPool>(settings.pool);
  pool->resize(settings.pool);
  return pool;
}

}  // namespace postern
