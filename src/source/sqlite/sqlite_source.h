#pragma once

#include <mutex>
#include <unordered_map>

#include "base/files.h"
#include "source/source.h"
#include "source/sqlite/idle_readers.h"
#include "source/sqlite/read_threads.h"

namespace postern {

/// Runs plans on every "sqlite:" source of a deployment, with a bounded number of open files.
class SqliteSource final : public Source {
 public:
  explicit SqliteSource(Path folder) : folder_(std::move(folder)) {}

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

  /// Runs the plan on this file, whatever its source says. Blocks.
  Status readNow(const Path& file, const Plan& plan, Deadline deadline, const RowReader& reader);

  void closeReplaced() { idle_.closeReplaced(); }

 private:
  Result<const Path*> fileOf(const std::string& url);

  const Path folder_;
  std::mutex mutex_;
  std::unordered_map<std::string, Path> files_;  // By URL. None is ever removed.
  IdleReaders idle_;
  ReadThreads threads_;
};

}  // namespace postern
