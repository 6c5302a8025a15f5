#pragma once

#include <functional>
#include <mutex>

#include "base/clock.h"
#include "db/sqlite/connection.h"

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

}  // namespace postern
