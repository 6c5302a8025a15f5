#pragma once

#include "base/caller.h"
#include "base/worker_pool.h"

namespace postern {

/// The threads on which SQLite is read. One caller gets only a few and one tenant only some, and
/// all have a lower priority than the event loops. So slow queries hold up nobody else.
class ReadThreads {
 public:
  /// Runs `read` on a thread. It may start late, after waiting in its tenant's and its caller's
  /// queues.
  Async<Status> run(const Caller& caller, const std::function<Status()>& read);

 private:
  static constexpr size_t kMostThreads = 64;
  static constexpr size_t kForOneTenant = 16;
  static constexpr size_t kForOneCaller = 4;

  WorkerPool pool_{kMostThreads, kForOneCaller, kForOneTenant};
};

}  // namespace postern
