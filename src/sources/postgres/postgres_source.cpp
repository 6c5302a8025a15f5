#include "sources/postgres/postgres_source.h"

#include <algorithm>

#include "sources/postgres/postgres_editor.h"
#include "sources/postgres/read_transaction.h"
#include "sources/postgres/rows.h"
#include "sources/postgres/session.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kLongestIdle{60};
constexpr size_t kLargestKeptBuffer = 4 << 20;

// Returns whether libpq needed a large buffer for these results. It frees that only with the
// connection.
bool hasLongRow(const PgResults& results) {
  return std::any_of(results.begin(), results.end(),
                     [](const PgResult& one) { return one.bytes() > kLargestKeptBuffer; });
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

}  // namespace postern
