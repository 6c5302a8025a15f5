#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "base/caller.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/worker_pool.h"
#include "db/sqlite/connection.h"
#include "sources/source.h"
#include "sources/sqlite/reading/reader.h"

namespace postern {

/// Orders this process's reads and edits of one SQLite file, so that the application's writer
/// waits only for those that are already running. Thread-safe.
class FileScheduler {
 public:
  /// Counts a read as running until `endRead`. Returns false if it must first wait for running
  /// reads.
  bool tryBeginRead(const SqliteConnection& connection);

  /// Returns whether reads now follow each other so closely that a connection is worth keeping.
  bool endRead();

  /// Runs `work` once no other edit is running. Blocks, and waits for at most `timeout` to start.
  Status edit(std::chrono::milliseconds timeout, const std::function<Status()>& work);

 private:
  std::mutex reads_mutex_;
  int running_reads_ = 0;
  FileStamp file_being_read_;
  int close_reads_ = 0;  // How many reads in a row have followed closely.
  Deadline last_read_;

  std::timed_mutex edit_mutex_;
  Deadline::duration held_since_gap_{};
  Deadline last_edit_;
};

/// The threads on which SQLite is read. One caller gets only a few and one tenant only some, and
/// all have a lower priority than the event loops. So slow queries hold up nobody else.
class ReadThreads {
 public:
  /// Runs `read` on a thread. It may start late, after waiting in its tenant's and its caller's
  /// queues.
  Async<Status> run(const Caller& caller, const std::function<Status()>& read);

 private:
  static constexpr size_t kMostThreads = 64;
  static constexpr size_t kForOneTenant = 16;
  static constexpr size_t kForOneCaller = 4;

  WorkerPool pool_{kMostThreads, kForOneCaller, kForOneTenant};
};

/// Runs plans on every "sqlite:" source of a deployment. It has a file open only while
/// that is being read or edited, or between reads that follow each other closely.
class SqliteSource final : public Source {
 public:
  explicit SqliteSource(Path folder) : folder_(std::move(folder)) {}

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

  /// Runs the plan on this file, whichever source the plan names. Blocks.
  Status readNow(const Path& file, const Plan& plan, Deadline deadline, const RowReader& reader);

 private:
  Result<const Path*> fileOf(const std::string& url);
  FileScheduler& schedulerOf(const Path& file);
  bool tryQuickRead(const Path& file, const Plan& plan, const RowReader& reader);
  Result<std::unique_ptr<SqliteReader>> beginRead(const Path& file, FileScheduler& scheduler,
                                                  Deadline deadline);

  const Path folder_;
  std::mutex mutex_;
  std::unordered_map<std::string, Path> files_;                // By URL. None is ever removed.
  std::unordered_map<std::string, FileScheduler> schedulers_;  // By path. None is ever removed.
  IdleReaders idle_;
  ReadThreads threads_;
};

/// Implements Source::edit on a connection of its own, which holds the file's write lock
/// throughout.
Status editSqliteFile(const Path& file, std::chrono::milliseconds patience, const EditWork& work,
                      const TimeZone& zone);

}  // namespace postern
