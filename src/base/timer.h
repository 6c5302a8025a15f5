#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "base/async.h"

namespace postern {

/// Calls `then` on `loop` after `delay`, unless what it returns has been dropped by then.
[[nodiscard]] std::shared_ptr<void> callAfter(const boost::asio::any_io_executor& loop,
                                              std::chrono::microseconds delay,
                                              std::function<void()> then);

}  // namespace postern
