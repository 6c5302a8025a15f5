#pragma once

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

/// Threads for blocking work, started as they are needed. Each job belongs to a lane, and a lane
/// gets only so many threads at once, so one caller's slow work leaves threads for everyone else.
class WorkerPool {
 public:
  WorkerPool(size_t most_threads, size_t lane_width)
      : most_threads_(most_threads), lane_width_(lane_width) {}
  ~WorkerPool();  ///< Finishes the jobs that are waiting.

  /// Runs `job` on a thread and resumes when it is done. What it throws is thrown here.
  Async<void> run(std::string lane, std::function<void()> job);

 private:
  struct Job {
    std::string lane;
    std::function<void()> work;
  };
  struct Lane {
    size_t admitted = 0;
    std::deque<Job> waiting;
  };

  void submit(Job job);
  void work();

  const size_t most_threads_;
  const size_t lane_width_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> ready_;
  std::unordered_map<std::string, Lane> lanes_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopping_ = false;
};

/// The result of `job`, computed on `pool`. Pass a named lambda: g++ 12 mishandles the captures
/// of one written inside a co_await expression.
template <typename Job>
Async<std::invoke_result_t<Job>> offload(WorkerPool& pool, std::string lane, const Job& job) {
  std::optional<std::invoke_result_t<Job>> result;
  auto running = pool.run(std::move(lane), [&] { result.emplace(job()); });
  co_await std::move(running);
  co_return std::move(*result);
}

}  // namespace postern
