#include "base/async.h"

#include <memory>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace postern {

Async<void> suspend(const std::function<void(Resume)>& start) {
  namespace asio = boost::asio;
  return asio::async_initiate<const asio::use_awaitable_t<>, void()>(
      [&start](auto handler) {
        // Counted as work, or an otherwise idle loop would end while the coroutine waits.
        auto loop = asio::prefer(asio::get_associated_executor(handler),
                                 asio::execution::outstanding_work.tracked);
        using Waiting = std::pair<decltype(loop), decltype(handler)>;
        auto waiting = std::make_shared<Waiting>(std::move(loop), std::move(handler));
        start([waiting] {
          const auto executor = std::move(waiting->first);
          asio::post(executor, std::move(waiting->second));
        });
      },
      asio::use_awaitable);
}

void runToEnd(Async<void> work) {
  boost::asio::io_context loop(1);
  boost::asio::co_spawn(loop, std::move(work), [](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
  });
  loop.run();
}

}  // namespace postern
