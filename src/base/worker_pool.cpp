#include "base/worker_pool.h"

#include <exception>

namespace postern {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (auto& thread : threads_) thread.join();
}

Async<void> WorkerPool::run(std::string lane, std::function<void()> job) {
  std::exception_ptr thrown;
  const std::function<void(Resume)> start = [&](Resume resume) {
    submit({std::move(lane), [&, resume = std::move(resume)] {
              try {
                job();
              } catch (...) {
                thrown = std::current_exception();
              }
              resume();
            }});
  };
  co_await suspend(start);
  if (thrown) std::rethrow_exception(thrown);
}

void WorkerPool::submit(Job job) {
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[job.lane];
  if (lane.admitted == lane_width_) {
    lane.waiting.push_back(std::move(job));
    return;
  }
  ++lane.admitted;
  ready_.push_back(std::move(job));
  if (ready_.size() > idle_ && threads_.size() < most_threads_) {
    threads_.emplace_back([this] { work(); });
  }
  lock.unlock();
  wake_.notify_one();
}

void WorkerPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    wake_.wait(lock, [this] { return stopping_ || !ready_.empty(); });
    --idle_;
    if (ready_.empty()) return;
    Job job = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    std::exchange(job.work, nullptr)();
    lock.lock();

    Lane& lane = lanes_.at(job.lane);
    if (!lane.waiting.empty()) {
      ready_.push_back(std::move(lane.waiting.front()));
      lane.waiting.pop_front();
    } else if (--lane.admitted == 0) {
      lanes_.erase(job.lane);
    }
  }
}

}  // namespace postern
