#include "sources/sqlite/sqlite_source.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <unistd.h>

#include "db/sqlite/errors.h"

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

constexpr int kCloseReadsOfABusyFile = 8;
// An application that waits for a lock tries again every 100 ms, so it finds a gap this long.
constexpr std::chrono::milliseconds kGapForOtherWriters{110};
constexpr std::chrono::milliseconds kLongestWithoutGap{500};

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

// The connections of one process share one lock on a file. A read that joins running reads does not
// ask for the lock again, so overlapping reads would keep a waiting writer out for ever. Also, a
// file that has replaced another has a log of the same name, so the two cannot be open at once.
bool FileScheduler::tryBeginRead(const SqliteConnection& connection) {
  const std::lock_guard lock(reads_mutex_);
  if (running_reads_ > 0) {
    const bool is_another = !connection.stamp().isSameFile(file_being_read_);
    if (connection.hasWriter() || (is_another && connection.hasLog())) return false;
  }
  file_being_read_ = connection.stamp();
  ++running_reads_;
  return true;
}

bool FileScheduler::endRead() {
  const std::lock_guard lock(reads_mutex_);
  const Deadline now = std::chrono::steady_clock::now();
  const bool is_close = now - std::exchange(last_read_, now) < IdleReaders::kKeptFor;
  close_reads_ = is_close ? std::min(close_reads_ + 1, kCloseReadsOfABusyFile) : 0;
  --running_reads_;
  return close_reads_ == kCloseReadsOfABusyFile;
}

Status FileScheduler::edit(std::chrono::milliseconds timeout, const std::function<Status()>& work) {
  // This waits by the system clock, since ThreadSanitizer does not understand a steady-clock wait.
  const std::unique_lock lock(edit_mutex_, std::chrono::system_clock::now() + timeout);
  if (!lock) return lockedFailure("other changes of Postern's are under way");
  if (held_since_gap_ >= kLongestWithoutGap)
    std::this_thread::sleep_until(last_edit_ + kGapForOtherWriters);
  const Deadline started = std::chrono::steady_clock::now();
  if (started >= last_edit_ + kGapForOtherWriters) held_since_gap_ = {};
  Status outcome = work();
  last_edit_ = std::chrono::steady_clock::now();
  held_since_gap_ += last_edit_ - started;
  return outcome;
}

}  // namespace postern
