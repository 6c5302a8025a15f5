#include "sources/sqlite/reading/read_threads.h"

#include <unistd.h>

namespace postern {

Async<Status> ReadThreads::run(const Caller& caller, const std::function<Status()>& read) {
  Status outcome;
  const std::function<void()> job = [&] {
    constexpr int kNiceness = 10;
    // On Linux, for this thread only.
    [[maybe_unused]] thread_local const int lowered = ::nice(kNiceness);
    outcome = read();
  };
  co_await pool_.run(caller.subject, job, caller.tenant.id);
  co_return outcome;
}

}  // namespace postern
