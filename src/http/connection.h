#pragma once

#include <atomic>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "http/server.h"

// Only src/http includes this header.
namespace postern {

/// What the connections of one listener share.
struct ListenerState {
  Service service;
  std::atomic<bool> is_draining = false;  ///< Each reply is its connection's last.
  std::atomic<bool> ends_streams = false;
  /// The counters get a cache line of their own, apart from the members that requests only read.
  alignas(64) std::atomic<int64_t> connections = 0;
  std::atomic<int64_t> requests = 0;
  std::atomic<int64_t> streams = 0;
};

/// Serves one client on the socket's loop. It is counted from this call on.
void startConnection(boost::asio::ip::tcp::socket socket, ListenerState& listener_state);

/// Returns a completion token that stores an operation's error in `error` instead of throwing.
inline auto into(boost::system::error_code& error) {
  return boost::asio::redirect_error(boost::asio::use_awaitable, error);
}

}  // namespace postern
