#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/files.h"
#include "source/source.h"
#include "source/sqlite/read_threads.h"

namespace postern {

class SqliteReader;

/// Runs plans on every "sqlite:" source of a deployment, with a bounded number of open files.
class SqliteSource final : public Source {
 public:
  explicit SqliteSource(Path folder);
  ~SqliteSource() override;

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

  /// Runs the plan on this file, whatever its source says. Blocks.
  Status readNow(const Path& file, const Plan& plan, Deadline deadline, const RowReader& reader);

  /// Closes idle connections to files that were deleted or replaced, which frees their bytes.
  void closeReplaced();

 private:
  Result<const Path*> fileOf(const std::string& url);
  std::unique_ptr<SqliteReader> takeIdle(const Path& file);  // Null if there is none.
  void keep(std::unique_ptr<SqliteReader> connection);

  const Path folder_;
  std::mutex mutex_;
  std::unordered_map<std::string, Path> files_;    // By URL. None is ever removed.
  std::list<std::unique_ptr<SqliteReader>> idle_;  // The latest used comes first.
  ReadThreads threads_;
};

}  // namespace postern
