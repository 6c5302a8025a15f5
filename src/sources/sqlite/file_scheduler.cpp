#include "sources/sqlite/file_scheduler.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "db/sqlite/errors.h"
#include "sources/sqlite/reading/reader.h"

namespace postern {
namespace {

constexpr int kCloseReadsOfABusyFile = 8;
// An application that waits for a lock tries again every 100 ms, so it finds a gap this long.
constexpr std::chrono::milliseconds kGapForOtherWriters{110};
constexpr std::chrono::milliseconds kLongestWithoutGap{500};

}  // namespace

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
