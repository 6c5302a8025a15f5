#include "base/periodic.h"

#include <condition_variable>
#include <mutex>

namespace postern {

bool sleepUnlessStopped(const std::stop_token& stop, std::chrono::milliseconds time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, time,
                                                 [&] { return stop.stop_requested(); });
}

std::jthread runPeriodically(std::chrono::milliseconds interval, std::function<void()> work) {
  return std::jthread([interval, work = std::move(work)](const std::stop_token& stop) {
    for (bool is_last = false; !is_last; work()) is_last = !sleepUnlessStopped(stop, interval);
  });
}

}  // namespace postern
