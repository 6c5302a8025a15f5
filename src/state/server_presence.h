#pragma once

#include <mutex>

#include "base/files.h"

namespace postern {

/// Tells a server whether other servers use the same SQLite state. Each holds a file lock, which
/// ends with its process. Thread-safe.
class ServerPresence {
 public:
  explicit ServerPresence(Path state) : state_(std::move(state)) {}
  ServerPresence(const ServerPresence&) = delete;
  ~ServerPresence();

  /// Takes this server's lock on the first call. If locking fails, it assumes that there are
  /// others.
  bool hasOthers();

 private:
  const Path state_;
  std::once_flag joined_;
  int folder_ = -1;
  off_t locked_byte_ = 0;
};

}  // namespace postern
