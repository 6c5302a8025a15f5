#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace postern {

/// A thread that runs `work` after each interval, and once more as it is stopped.
std::jthread runPeriodically(std::chrono::milliseconds interval, std::function<void()> work);

}  // namespace postern
