#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "base/async.h"

namespace postern {

/// Threads for blocking work, started as they are needed and ended once they are not. Each job
/// belongs to a lane, and a lane gets only so many threads at once, so one caller's slow work
/// leaves threads for everyone else. Lanes may belong to a group, which is limited likewise.
class WorkerPool {
 public:
  WorkerPool(size_t most_threads, size_t lane_width, size_t group_width = SIZE_MAX)
      : most_threads_(most_threads), limits_{{{lane_width}, {group_width}}} {}
  ~WorkerPool();  ///< Finishes the jobs that are waiting.

  /// Runs `job` on a thread and resumes when it is done. What it throws is thrown here.
  Async<void> run(std::string lane, std::function<void()> job, std::string group = "");

 private:
  struct Job {
    // The names of the job's lane and group, one for each limit.
    std::array<std::string, 2> queues;
    std::function<void()> work;
  };
  struct Queue {
    size_t admitted = 0;
    std::deque<Job> waiting;
  };
  struct Limit {
    size_t width;
    std::unordered_map<std::string, Queue> queues;
  };

  // The caller of these three must hold the mutex.
  void enter(Job job, size_t first_limit);
  void leave(const Job& job);
  void retire();
  void work();

  const size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> ready_;
  std::array<Limit, 2> limits_;
  std::vector<std::thread> threads_;
  std::thread retired_;  // The thread that ended last. Each ending thread joins the one before it.
  Deadline all_needed_at_;
  size_t idle_ = 0;
  bool stopping_ = false;
};

/// Returns the result of `job`, computed on `pool`. Pass a named lambda: g++ 12 mishandles the
/// captures of one that is written inside a co_await expression.
template <typename Job>
Async<std::invoke_result_t<Job>> offload(WorkerPool& pool, std::string lane, const Job& job) {
  std::optional<std::invoke_result_t<Job>> result;
  auto running = pool.run(std::move(lane), [&] { result.emplace(job()); });
  co_await std::move(running);
  co_return std::move(*result);
}

}  // namespace postern
