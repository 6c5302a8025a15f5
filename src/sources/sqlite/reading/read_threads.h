#pragma once

#include "base/caller.h"
#include "base/worker_pool.h"

namespace postern {

/// Where reads of SQLite run. A caller gets few threads and a tenant only some, and all of them
/// give way to the event loops, so that neither can hold up another by running queries to their
/// deadline.
class ReadThreads {
 public:
  /// The tenant's and the caller's queues are passed in turn, so `read` may start late.
  Async<Status> run(const Caller& caller, const std::function<Status()>& read);

 private:
  static constexpr size_t kMostThreads = 64;
  static constexpr size_t kForOneTenant = 16;
  static constexpr size_t kForOneCaller = 4;

  WorkerPool pool_{kMostThreads, kForOneCaller, kForOneTenant};
};

}  // namespace postern
