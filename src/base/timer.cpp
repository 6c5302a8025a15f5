#include "base/timer.h"

#include <boost/asio/steady_timer.hpp>

namespace postern {

std::shared_ptr<void> callAfter(const boost::asio::any_io_executor& loop,
                                std::chrono::microseconds delay, std::function<void()> then) {
  auto timer = std::make_shared<boost::asio::steady_timer>(loop, delay);
  timer->async_wait([weak = std::weak_ptr(timer),
                     then = std::move(then)](boost::system::error_code /*cancelled*/) {
    if (!weak.expired()) then();
  });
  return timer;
}

}  // namespace postern
