#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/worker_pool.h"
#include "source/source.h"

namespace postern {

class PgPool;

/// Runs plans on every "postgres://" source of a deployment, with a pool for each. A read is one
/// read-only transaction and one round trip, and blocks no thread once it has a connection.
class PostgresSource final : public Source {
 public:
  explicit PostgresSource(WorkerPool& workers) : workers_(workers) {}

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

 private:
  std::shared_ptr<PgPool> poolFor(const std::string& url, const PostgresSettings& settings);

  WorkerPool& workers_;
  std::mutex mutex_;
  std::map<std::pair<std::string, bool>, std::shared_ptr<PgPool>> pools_;  // By URL and "direct".
  Deadline last_sweep_;
};

}  // namespace postern
