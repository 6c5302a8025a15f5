#include "sources/sqlite/sqlite_source.h"

#include <thread>

#include <unistd.h>

#include "db/sqlite/errors.h"
#include "sources/sqlite/reading/reader.h"

namespace postern {
namespace {

template <typename Work>
class ScopeExit {
 public:
  explicit ScopeExit(Work work) : work_(std::move(work)) {}
  ScopeExit(const ScopeExit&) = delete;
  ~ScopeExit() { work_(); }

 private:
  Work work_;
};

}  // namespace

Async<Status> SqliteSource::read(const Plan& plan, const RowReader& reader) {
  const Result<const Path*> file = fileOf(plan.source());
  if (!file) co_return fail(file.error());
  if (tryQuickRead(**file, plan, reader)) co_return Status();
  const Deadline deadline = plan.deadlineFromNow();
  const std::function<Status()> job = [&] { return readNow(**file, plan, deadline, reader); };
  co_return co_await threads_.run(plan.caller(), job);
}

// This runs on the event loop. It closes no connection, since the last to close may have to write.
bool SqliteSource::tryQuickRead(const Path& file, const Plan& plan, const RowReader& reader) {
  std::unique_ptr<SqliteReader> kept = idle_.take(file);
  if (!kept) return false;
  FileScheduler& scheduler = schedulerOf(file);
  bool is_read = false;
  if (kept->connection().isCurrent() && scheduler.tryBeginRead(kept->connection())) {
    const ScopeExit end([&] { scheduler.endRead(); });
    is_read = kept->tryQuickRead(plan, reader) && !kept->connection().wasOverwritten();
  }
  idle_.keep(std::move(kept));
  return is_read;
}

Status SqliteSource::readNow(const Path& file, const Plan& plan, Deadline deadline,
                             const RowReader& reader) {
  FileScheduler& scheduler = schedulerOf(file);
  while (std::chrono::steady_clock::now() < deadline) {
    ASSIGN_OR_RETURN(std::unique_ptr<SqliteReader> current, beginRead(file, scheduler, deadline));
    const ScopeExit end([&] {
      if (!current->connection().isCurrent()) current.reset();
      if (scheduler.endRead() && current) idle_.keep(std::move(current));
    });
    Status outcome = current->read(plan, deadline, reader);
    if (!current->connection().wasOverwritten()) return outcome;
  }
  return fail(Error{Code::Timeout});
}

// Returns a connection to the file that the path names now, and counts its read as running.
Result<std::unique_ptr<SqliteReader>> SqliteSource::beginRead(const Path& file,
                                                              FileScheduler& scheduler,
                                                              Deadline deadline) {
  constexpr std::chrono::milliseconds kRetryAfter{2};
  std::unique_ptr<SqliteReader> current = idle_.take(file);
  while (true) {
    while (current && !current->connection().isCurrent()) current = idle_.take(file);
    if (!current) {
      ASSIGN_OR_RETURN(current, SqliteReader::open(file));
    }
    if (scheduler.tryBeginRead(current->connection())) return current;
    if (std::chrono::steady_clock::now() + kRetryAfter >= deadline)
      return lockedFailure("a writer is waiting for other reads");
    std::this_thread::sleep_for(kRetryAfter);
  }
}

Status SqliteSource::edit(const Publication& publication, const Caller& caller,
                          const EditWork& work) {
  ASSIGN_OR_RETURN(const Path* file, fileOf(publication.sourceOf(caller.tenant)));
  const std::chrono::milliseconds timeout(publication.settings().limits.query_ms);
  return schedulerOf(*file).edit(timeout, [&] {
    return editSqliteFile(*file, timeout, work, publication.settings().time_zone);
  });
}

FileScheduler& SqliteSource::schedulerOf(const Path& file) {
  const std::lock_guard lock(mutex_);
  return schedulers_[file.native()];
}

Result<const Path*> SqliteSource::fileOf(const std::string& url) {
  const std::lock_guard lock(mutex_);
  if (const auto known = files_.find(url); known != files_.end()) return &known->second;
  auto file = sqlitePath(url, folder_);
  if (file) return &(files_[url] = std::move(*file));
  return sourceFault("The database's address is not valid.", file.error().message);
}

Async<Status> ReadThreads::run(const Caller& caller, const std::function<Status()>& read) {
  Status outcome;
  const std::function<void()> job = [&] {
    constexpr int kNiceness = 10;
    // On Linux, for this thread only.
    [[maybe_unused]] thread_local const int lowered = ::nice(kNiceness);
    outcome = read();
  };
  co_await pool_.run(caller.subject, job, caller.tenant.id);
  co_return outcome;
}

}  // namespace postern
