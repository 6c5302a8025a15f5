#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/files.h"

namespace postern {

class SqliteReader;

/// Keeps a bounded number of connections open for a moment, for the next read. They are soon
/// closed, since while one is open the application cannot fold its write-ahead log into its file.
/// Thread-safe.
class IdleReaders {
 public:
  static constexpr std::chrono::milliseconds kKeptFor{20};

  IdleReaders();
  ~IdleReaders();

  /// Returns an idle connection to the file, or null. The file may have changed since it was
  /// opened.
  std::unique_ptr<SqliteReader> take(const Path& file);
  void keep(std::unique_ptr<SqliteReader> reader);

 private:
  struct Idle {
    std::unique_ptr<SqliteReader> reader;
    Deadline until;
  };

  void closeWhenDue(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::list<Idle> idle_;  // The most recently used comes first.
  std::jthread closer_;   // Started when it is first needed.
};

}  // namespace postern
