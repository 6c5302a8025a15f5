#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "base/worker_pool.h"
#include "query/policy/publication.h"
#include "state/store.h"
#include "writes/kept_settings.h"

namespace postern {

/// Who is paused, remembered for as long as the store's revision stands. Thread-safe.
class PauseList {
 public:
  PauseList(Store& store, WorkerPool& workers) : store_(store), workers_(workers) {}

  /// Refuses with Paused, or with whatever keeps it from knowing.
  Async<Status> check(const Publication& publication, const Caller& caller);

  /// After `check`: whether the state's copy says that the person has paused this connection.
  bool listsConnection(const Caller& caller);

 private:
  struct Reading {
    int64_t surface;
    int64_t revision;
    std::set<std::string> subjects;
    PausedConnections connections;
  };
  using ReadingPtr = std::shared_ptr<const Reading>;

  ReadingPtr atHand(const Publication& publication);
  Result<ReadingPtr> load(const Publication& publication);

  Store& store_;
  WorkerPool& workers_;
  std::mutex mutex_;
  ReadingPtr latest_;
};

}  // namespace postern
