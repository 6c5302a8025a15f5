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

/// A bounded number of connections that wait a moment for the next read, and are then closed. While
/// one is open, the application cannot fold its write-ahead log into its file. Thread-safe.
class IdleReaders {
 public:
  static constexpr std::chrono::milliseconds kKeptFor{20};

  IdleReaders();
  ~IdleReaders();

  /// Null if there is none. Its file may have changed since.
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
  std::list<Idle> idle_;  // The latest used comes first.
  std::jthread closer_;   // Started when it is first needed.
};

}  // namespace postern
