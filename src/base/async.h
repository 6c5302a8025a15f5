#pragma once

#include <functional>
#include <optional>
#include <utility>

#include <boost/asio/awaitable.hpp>

#include "base/clock.h"

namespace postern {

/// A coroutine on an event loop. It must not block: hand blocking work to a WorkerPool.
template <typename T>
using Async = boost::asio::awaitable<T>;

/// Continues a suspended coroutine on its own loop. Call it once, from any thread.
using Resume = std::function<void()>;

/// Calls `start`, then waits until the Resume that it was given is called.
Async<void> suspend(const std::function<void(Resume)>& start);

/// Calls `then` on `loop` once `count` reaches `enough`, or stops growing after the loop has run
/// all that was ready. This batches work that arrives together, without delaying work that is
/// alone.
void whenGathered(const boost::asio::any_io_executor& loop, std::function<size_t()> count,
                  size_t enough, std::function<void()> then);

/// Waits until a socket that another library owns is readable or, with `or_room`, writable. It may
/// wake spuriously. Returns false if the deadline came first.
Async<bool> waitForSocket(int descriptor, bool or_room, Deadline deadline);

/// Runs a coroutine to its end on this thread. Commands and pages use it, since they may block.
void runToEnd(Async<void> work);

template <typename T>
T blockOn(Async<T> work) {
  std::optional<T> result;
  const auto keep = [&]() -> Async<void> { result.emplace(co_await std::move(work)); };
  runToEnd(keep());
  return std::move(*result);
}

}  // namespace postern
