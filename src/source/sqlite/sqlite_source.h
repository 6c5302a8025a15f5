#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "base/files.h"
#include "base/worker_pool.h"
#include "source/source.h"

namespace postern {

class SqliteReader;

/// Runs plans on every "sqlite:" source of a deployment, with a bounded number of open files.
class SqliteSource final : public Source {
 public:
  SqliteSource(Path folder, WorkerPool& workers);
  ~SqliteSource() override;

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

  /// Runs the plan on this file, whatever its source says. Blocks.
  Status readNow(const Path& file, const Plan& plan, Deadline deadline, const RowReader& reader);

  /// Closes idle connections to files that were deleted or replaced, which frees their bytes.
  void closeReplaced();

 private:
  Result<Path> fileOf(const std::string& url) const;
  Result<std::unique_ptr<SqliteReader>> take(const Path& file);
  void keep(std::unique_ptr<SqliteReader> connection);

  const Path folder_;
  WorkerPool& workers_;
  std::mutex mutex_;
  std::list<std::unique_ptr<SqliteReader>> idle_;  // The latest used comes first.
};

}  // namespace postern
