#include "base/async.h"

#include <memory>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace postern {
namespace {

struct Gathering {
  // The first turn finds which sockets are ready, and the second runs their work.
  static constexpr int kQuietTurns = 2;

  static void takeTurn(std::unique_ptr<Gathering> gathering) {
    const boost::asio::any_io_executor on = gathering->loop;
    boost::asio::post(on, [self = std::move(gathering)]() mutable {
      const size_t now = self->count();
      self->quiet_turns = now == std::exchange(self->seen, now) ? self->quiet_turns + 1 : 0;
      if (now >= self->enough || self->quiet_turns == kQuietTurns) return self->then();
      takeTurn(std::move(self));
    });
  }

  boost::asio::any_io_executor loop;
  std::function<size_t()> count;
  size_t enough;
  std::function<void()> then;
  size_t seen = count();
  int quiet_turns = 0;
};

}  // namespace

Async<void> suspend(const std::function<void(Resume)>& start) {
  namespace asio = boost::asio;
  return asio::async_initiate<const asio::use_awaitable_t<>, void()>(
      [&start](auto handler) {
        // The wait counts as work. Otherwise an idle loop would end while the coroutine is
        // suspended.
        auto loop = asio::prefer(asio::get_associated_executor(handler),
                                 asio::execution::outstanding_work.tracked);
        using Waiting = std::pair<decltype(loop), decltype(handler)>;
        auto waiting = std::make_shared<Waiting>(std::move(loop), std::move(handler));
        start([waiting] {
          const auto executor = std::move(waiting->first);
          // Wrapping the handler in a plain function keeps Asio from dispatching it a second time.
          asio::post(executor, [resume = std::move(waiting->second)]() mutable { resume(); });
        });
      },
      asio::use_awaitable);
}

void whenGathered(const boost::asio::any_io_executor& loop, std::function<size_t()> count,
                  size_t enough, std::function<void()> then) {
  Gathering::takeTurn(
      std::make_unique<Gathering>(Gathering{loop, std::move(count), enough, std::move(then)}));
}

Async<bool> waitForSocket(int descriptor, bool or_room, Deadline deadline) {
  namespace asio = boost::asio;
  using Socket = asio::posix::stream_descriptor;
  struct Borrowed : Socket {
    using Socket::Socket;
    ~Borrowed() { release(); }
  };
  const auto loop = co_await asio::this_coro::executor;
  const auto socket = std::make_shared<Borrowed>(loop, descriptor);
  const auto wake = [weak = std::weak_ptr(socket)](boost::system::error_code /*ignored*/) {
    if (const auto waiting = weak.lock()) waiting->cancel();
  };
  asio::steady_timer timer(loop, deadline);
  timer.async_wait(wake);
  if (or_room) socket->async_wait(Socket::wait_write, wake);
  boost::system::error_code cancelled;
  co_await socket->async_wait(Socket::wait_read,
                              asio::redirect_error(asio::use_awaitable, cancelled));
  co_return std::chrono::steady_clock::now() < deadline;
}

void runToEnd(Async<void> work) {
  boost::asio::io_context loop(1);
  boost::asio::co_spawn(loop, std::move(work), [](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
  });
  loop.run();
}

}  // namespace postern
