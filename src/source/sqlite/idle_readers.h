#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/files.h"

namespace postern {

class SqliteReader;

/// Connections to sources that are kept between reads: a bounded number, with bounded caches, and
/// after a burst only one to each file. Thread-safe.
class IdleReaders {
 public:
  IdleReaders();
  ~IdleReaders();

  /// Null if there is none. Its file may have been replaced within `leeway`, and not before.
  std::unique_ptr<SqliteReader> take(const Path& file, std::chrono::milliseconds leeway = {});
  void keep(std::unique_ptr<SqliteReader> reader);

  /// Closes those whose files were deleted or replaced, which frees their bytes.
  void closeReplaced();

 private:
  struct Idle {
    std::unique_ptr<SqliteReader> reader;
    bool is_recent = true;  // Used since the last trim.
  };

  void trim();

  std::mutex mutex_;
  std::list<Idle> idle_;  // The latest used comes first.
  std::jthread timer_;
};

}  // namespace postern
