#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "db/sqlite/connection.h"

namespace postern {

/// Checkpoints an SQLite file's write-ahead log on a thread of its own. Otherwise SQLite would do
/// it in whichever commit filled the log, which may be on an event loop. Writers wait meanwhile.
class Checkpointer {
 public:
  /// `writer` commits only under `writer_mutex`. Both must outlive this.
  Checkpointer(SqliteConnection& writer, std::mutex& writer_mutex);
  Checkpointer(const Checkpointer&) = delete;
  ~Checkpointer();

 private:
  void noteCommit(int log_pages);
  void checkpointWhenDue(const std::stop_token& stop);

  SqliteConnection& writer_;
  std::mutex& writer_mutex_;
  int pages_when_last_due_ = 0;  // Guarded by writer_mutex_.
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool is_due_ = false;
  std::jthread thread_;  // Started when it is first needed.
};

}  // namespace postern
