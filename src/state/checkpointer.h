#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "db/sqlite/connection.h"

namespace postern {

/// Folds the log of an SQLite file into it on a thread of its own. SQLite would do so in whichever
/// commit filled the log, which may be on an event loop. Writers wait meanwhile.
class Checkpointer {
 public:
  /// `writer` commits only under `writer_mutex`. Both must outlive this.
  Checkpointer(SqliteConnection& writer, std::mutex& writer_mutex);
  Checkpointer(const Checkpointer&) = delete;
  ~Checkpointer();

 private:
  void noteCommit(int log_pages);
  void foldWhenDue(const std::stop_token& stop);

  SqliteConnection& writer_;
  std::mutex& writer_mutex_;
  int pages_when_last_due_ = 0;  // Under writer_mutex_.
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool is_due_ = false;
  std::jthread thread_;  // Started when it is first needed.
};

}  // namespace postern
