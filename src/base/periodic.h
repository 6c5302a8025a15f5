#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace postern {

/// Sleeps for `time`. Returns false if a stop was requested first.
bool sleepUnlessStopped(const std::stop_token& stop, std::chrono::milliseconds time);

/// Starts a thread that runs `work` after each interval, and once more when it is stopped.
std::jthread runPeriodically(std::chrono::milliseconds interval, std::function<void()> work);

}  // namespace postern
