#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "base/worker_pool.h"
#include "db/postgres/pool.h"
#include "sources/source.h"
#include "sources/sql/sql_writer.h"

namespace postern {

/// Runs plans on every "postgres://" source of a deployment, with a pool for each. A read takes
/// one round trip, in a read-only transaction of its own, and blocks no thread once it has a
/// connection.
class PostgresSource final : public Source {
 public:
  explicit PostgresSource(WorkerPool& workers) : workers_(workers) {}
  ~PostgresSource() override;

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

 private:
  Async<Result<std::vector<PgResult>>> leaseAndRead(PgPool& pool, const Plan& plan,
                                                    std::span<const SqlStatement> statements);
  std::shared_ptr<PgPool> poolFor(const std::string& url, const PostgresSettings& settings);

  WorkerPool& workers_;
  std::mutex mutex_;
  // The pools by whether connections are always fresh, and then by URL.
  std::array<std::map<std::string, std::shared_ptr<PgPool>>, 2> pools_;
  Deadline last_sweep_;
};

}  // namespace postern
