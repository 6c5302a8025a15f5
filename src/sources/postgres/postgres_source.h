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

/// Returns the value of that type which PostgreSQL's text spells, with a moment given in `zone`. It
/// may point into `buffer`.
Cell decodeCell(std::string_view text, Type type, const TimeZone& zone, std::string& buffer);

/// Gives `reader` the rows of the statements that PostgresWriter wrote for `plan`.
Status readPostgresRows(const Plan& plan, std::span<const PgResult> results,
                        const RowReader& reader);

/// Implements Source::edit on an idle connection.
Status editPostgres(PgConnection& connection, const Publication& publication, const EditWork& work);

}  // namespace postern
