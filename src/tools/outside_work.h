#pragma once

#include <shared_mutex>
#include <stop_token>

#include "base/result.h"
#include "base/worker_pool.h"

namespace postern {

/// Threads that wait for someone else's server. They are kept apart from other threads, so that a
/// server which hangs delays only the callers who need it. Thread-safe.
class OutsideWork {
 public:
  explicit OutsideWork(std::stop_token stop) : stop_(std::move(stop)) {}

  /// Runs a job that returns a Result, as `offload` does. No job starts once a stop is requested.
  template <typename Job>
  Async<std::invoke_result_t<Job>> run(std::string lane, const Job& job) {
    const auto guarded = [&]() -> std::invoke_result_t<Job> {
      const std::shared_lock running(gate_);
      if (stop_.stop_requested())
        return fail(Code::Unavailable, "The server is stopping. Try again shortly.");
      return job();
    };
    co_return co_await offload(pool_, std::move(lane), guarded);
  }

  /// After a stop is requested, waits for the jobs that have started.
  void finish() { const std::lock_guard alone(gate_); }

 private:
  static constexpr size_t kMostThreads = 64;
  static constexpr size_t kThreadsForOneCaller = 4;

  const std::stop_token stop_;
  std::shared_mutex gate_;
  WorkerPool pool_{kMostThreads, kThreadsForOneCaller};
};

}  // namespace postern
