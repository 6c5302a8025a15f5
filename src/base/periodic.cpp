#include "base/periodic.h"

#include <condition_variable>
#include <mutex>

namespace postern {

std::jthread runPeriodically(std::chrono::milliseconds interval, std::function<void()> work) {
  return std::jthread([interval, work = std::move(work)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    for (bool is_last = false; !is_last; work())
      is_last = sleeper.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); });
  });
}

}  // namespace postern
