#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace postern {

/// Says whether it slept for all of `time`.
bool sleepUnlessStopped(const std::stop_token& stop, std::chrono::milliseconds time);

/// A thread that runs `work` after each interval, and once more as it is stopped.
std::jthread runPeriodically(std::chrono::milliseconds interval, std::function<void()> work);

}  // namespace postern
