#include "source/postgres/postgres_source.h"

#include "source/postgres/kept_plans.h"
#include "source/postgres/lone_read.h"
#include "source/postgres/postgres_editor.h"
#include "source/postgres/read_steps.h"
#include "source/postgres/rows.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kLongestIdle{60};

Result<std::unique_ptr<PgConnection>> connectToSource(const std::string& url,
                                                      const PostgresSettings& settings,
                                                      Deadline deadline) {
  if (std::chrono::steady_clock::now() >= deadline) return fail(Error{Code::Timeout});
  auto connection = PgConnection::open(url);
  if (!connection && connection.error().code != Code::Unavailable) {
    return fail({Code::Unavailable, "The database cannot be opened. Tell its owner.",
                 connection.error().message});
  }
  if (connection && !settings.fresh_connections)
    RETURN_IF_ERROR(KeptPlans::offer(**connection, settings.direct, deadline));
  return connection;
}

}  // namespace

PostgresSource::~PostgresSource() {
  for (const auto& [settings_used, by_url] : pools_) {
    for (const auto& [url, pool] : by_url) pool->dropWaiters();
  }
}

Async<Status> PostgresSource::read(const Plan& plan, const RowReader& reader) {
  const std::vector<SqlStatement> statements = postgresStatementsOf(plan);
  const std::shared_ptr<PgPool> pool = poolFor(plan.source(), plan.settings().postgres);
  if (plan.report() == nullptr) {
    const std::optional<PgResult> rows = co_await groups_.read(pool, plan, statements[0]);
    if (rows) co_return readPostgresRows(plan, std::span(&*rows, 1), reader);
  }
  const Result<PgResults> results = co_await leaseAndRead(*pool, plan, statements);
  if (!results) co_return fail(results.error());
  co_return readPostgresRows(plan, *results, reader);
}

// The deadline starts here, so that time lost to others in a group does not count.
Async<Result<PgResults>> PostgresSource::leaseAndRead(PgPool& pool, const Plan& plan,
                                                      std::span<const SqlStatement> statements) {
  const Deadline deadline = plan.deadlineFromNow();
  const PgPool::LeasePtr lease = co_await pool.lease(plan.caller().subject);
  const Deadline started = std::chrono::steady_clock::now();
  Result<PgResults> results;
  if (lease->connection)
    results = co_await readAlone(*lease->connection, plan, statements, deadline);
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
    results = co_await readAlone(*lease->connection, plan, statements, deadline);
  }
  if (results && lease->connection->trusted_plans) groups_.noteAlone(pool, statements[0], started);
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
    for (const auto& [settings_used, by_url] : pools_) {
      for (const auto& [key, pool] : by_url) pool->closeIdle(now - kLongestIdle);
    }
  }
  auto& pool = pools_[{settings.direct, settings.fresh_connections}][url];
  if (!pool) pool = std::make_shared<PgPool>(settings.pool, !settings.fresh_connections);
  pool->resize(settings.pool);
  return pool;
}

}  // namespace postern
