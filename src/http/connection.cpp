#include "http/connection.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/status.hpp>

#include "base/counted.h"
#include "base/log.h"
#include "base/text.h"
#include "http/event_stream.h"
#include "http/request_parser.h"

namespace postern {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using namespace std::chrono_literals;
using asio::ip::tcp;
using SteadyClock = std::chrono::steady_clock;

constexpr uint32_t kLargestHead = 32 << 10;
// The limit on bytes that are read and not yet parsed: a head, a chunk's size line, or trailers.
constexpr size_t kLargestBuffer = 48 << 10;
// A body of one-byte chunks takes six times its size.
constexpr size_t kLargestTransfer = 8 * kLargestBody;
constexpr size_t kUsualHead = 512;
constexpr size_t kHeadRead = 2 << 10;
constexpr size_t kBodyRead = 16 << 10;
constexpr auto kIdleTime = 75s;
constexpr auto kTransferTime = 30s;
constexpr auto kHandshakeTime = 10s;

std::string headOf(const Response& response, bool keep_alive) {
  std::string head;
  head.reserve(kUsualHead);
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
  head.append(wire::obsolete_reason(wire::int_to_status(response.status))).append("\r\n");
  response.appendHeaderLines(head);
  if (response.stream) {
    head +=
        "Content-Type: text/event-stream\r\nCache-Control: no-store\r\nX-Accel-Buffering: no\r\n";
  } else if (response.status != 204 && response.status != 304) {
    head.append("Content-Length: ").append(std::to_string(response.body.size())).append("\r\n");
  }
  head.append(keep_alive ? "Connection: keep-alive\r\n\r\n" : "Connection: close\r\n\r\n");
  return head;
}

Response refusalOfUnread(const boost::system::error_code& fault) {
  if (fault == wire::error::header_limit)
    return errorResponse(431, "invalid_request", "Send at most 200 headers, within 32 KiB.");
  if (fault != RequestParser::kNoRoom)
    return errorResponse(400, "invalid_request", "This is not valid HTTP.");
  return errorResponse(503, "temporarily_unavailable",
                       "Too many large requests are under way. Try again shortly.")
      .add("Retry-After", "5");
}

// Serves one client's requests, on one event loop.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(tcp::socket socket, ListenerState& listener_state)
      : socket_(std::move(socket)),
        listener_state_(listener_state),
        counted_(listener_state.connections) {}

  static Async<void> serve(std::shared_ptr<HttpConnection> self) {
    self->socket_.set_option(tcp::no_delay(true), self->error_);
    self->socket_.non_blocking(true, self->error_);
    self->peer_ = self->socket_.remote_endpoint(self->error_).address().to_string();
    self->is_from_proxy_ = self->listener_state_.service.proxies.includes(self->peer_);
    self->watchDeadline();
    if (self->listener_state_.service.certificate != nullptr) co_await self->shakeHands();
    for (bool again = !self->error_; again;) again = co_await self->exchange();
    co_await self->closeGently();
  }

 private:
  struct Tls {
    Tls(tcp::socket& socket, std::shared_ptr<asio::ssl::context> current)
        : context(std::move(current)), stream(socket, *context) {}

    std::shared_ptr<asio::ssl::context> context;
    asio::ssl::stream<tcp::socket&> stream;
  };

  Async<void> shakeHands() {
    tls_ = std::make_unique<Tls>(socket_, listener_state_.service.certificate->context());
    deadline_ = SteadyClock::now() + kHandshakeTime;
    co_await tls_->stream.async_handshake(asio::ssl::stream_base::server, into(error_));
  }

  Async<size_t> readSome(asio::mutable_buffer room) {
    if (tls_) return tls_->stream.async_read_some(room, into(error_));
    return socket_.async_read_some(room, into(error_));
  }

  // One slow timer for the connection's life costs less than arming one for each transfer.
  void watchDeadline() {
    watchdog_.expires_after(2s);
    watchdog_.async_wait([weak = weak_from_this()](boost::system::error_code error) {
      const auto self = weak.lock();
      if (error || !self) return;
      if (SteadyClock::now() < self->deadline_) return self->watchDeadline();
      self->socket_.close(error);
    });
  }

  using Parts = std::array<asio::const_buffer, 2>;

  // Writes what the socket takes without waiting, which is usually the whole reply. Returns whether
  // it was, and otherwise leaves the rest in `parts`.
  bool sendAtOnce(Parts& parts) {
    if (tls_) return false;
    const size_t sent = socket_.write_some(parts, error_);
    if (sent == asio::buffer_size(parts) || (error_ && error_ != asio::error::would_block))
      return true;
    parts[1] += sent - std::min(sent, parts[0].size());
    parts[0] += sent;
    return false;
  }

  Async<size_t> sendRest(const Parts& parts) {
    deadline_ = SteadyClock::now() + kTransferTime;
    if (tls_) return asio::async_write(tls_->stream, parts, into(error_));
    return asio::async_write(socket_, parts, into(error_));
  }

  Async<void> send(std::string_view head, std::string_view body = {}) {
    Parts parts{asio::buffer(head), asio::buffer(body)};
    if (!sendAtOnce(parts)) co_await sendRest(parts);
  }

  // Reads one request. For a body that is too large, it reads the head and sets error_ to
  // body_limit.
  Async<void> receive(RequestParser& parser) {
    parser.header_limit(kLargestHead);
    parser.body_limit(UINT64_MAX);
    deadline_ = SteadyClock::now() + kIdleTime;
    for (size_t total = 0; !error_ && !parser.is_done();) {
      const bool had_head = parser.is_header_done();
      const size_t parsed = buffer_.size() == 0 ? 0 : parser.put(buffer_.data(), error_);
      buffer_.consume(parsed);
      total += parsed;
      if (error_ == wire::error::need_more) error_ = {};
      if (error_) break;
      if (!had_head && parser.is_header_done()) {
        const bool must_invite = startBody(parser);
        if (must_invite) co_await send("HTTP/1.1 100 Continue\r\n\r\n");
      } else if (total > kLargestTransfer || buffer_.size() == kLargestBuffer) {
        error_ = had_head ? wire::error::body_limit : wire::error::header_limit;
      } else if (parsed == 0) {
        const auto room = buffer_.prepare(
            std::min(had_head ? kBodyRead : kHeadRead, kLargestBuffer - buffer_.size()));
        buffer_.commit(co_await readSome(room));
        if (error_ == asio::error::eof && parser.got_some()) error_ = wire::error::partial_message;
      }
    }
  }

  // Prepares for the body. Returns whether the client waits for "100 Continue".
  bool startBody(RequestParser& parser) {
    under_way_.emplace(listener_state_.requests);
    if (parser.content_length().value_or(0) > kLargestBody) error_ = wire::error::body_limit;
    parser.body_limit(kLargestBody);
    parser.eager(true);
    deadline_ = SteadyClock::now() + kTransferTime;
    return !error_ && equalsIgnoringCase(parser.request.header("Expect"), "100-continue");
  }

  // Answers one request. Returns whether the connection can take another.
  Async<bool> exchange() {
    RequestParser parser;
    co_await receive(parser);
    if (error_ && error_ != wire::error::body_limit) {
      under_way_.reset();
      if (!parser.got_some() ||
          error_.category() != make_error_code(wire::error::bad_method).category())
        co_return false;
      const Response refusal = refusalOfUnread(error_);
      const std::string head = headOf(refusal, false);
      co_await send(head, refusal.body);
      co_return false;
    }
    Request& request = parser.request;
    request.socket = socket_.native_handle();
    request.peer = peer_;
    if (is_from_proxy_) request.peer = listener_state_.service.proxies.clientOf(request);
    request.body_too_large = error_ == wire::error::body_limit;
    if (request.body_too_large) request.body.clear();
    const bool wants_body = !parser.is_head;
    deadline_ = SteadyClock::time_point::max();
    Response response;
    try {
      response = co_await listener_state_.service.handler(request);
    } catch (const std::exception& thrown) {
      response = faultResponse(thrown);
    }
    const bool keep_alive = !request.body_too_large && !response.stream && parser.keep_alive() &&
                            !listener_state_.is_draining.load(std::memory_order_relaxed);
    const std::string head = headOf(response, keep_alive);
    Parts parts{asio::buffer(head), asio::buffer(response.body, wants_body ? SIZE_MAX : 0)};
    if (!sendAtOnce(parts)) co_await sendRest(parts);
    under_way_.reset();
    if (response.stream && wants_body) co_await relay(*response.stream);
    if (response.stream) response.stream->markEnded();
    co_return keep_alive && !error_;
  }

  bool clientHasLeft() {
    std::array<char, 256> unread;  // Large enough for TLS's close_notify.
    const ssize_t got = ::recv(socket_.native_handle(), unread.data(), unread.size(), MSG_DONTWAIT);
    return got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
  }

  Async<void> relay(EventStream& stream) {
    under_way_.emplace(listener_state_.streams);
    stream.onPush([weak = weak_from_this(), loop = socket_.get_executor()] {
      asio::post(loop, [weak] {
        if (const auto self = weak.lock()) self->pause_.expires_at(SteadyClock::time_point::min());
      });
    });
    for (auto quiet_since = SteadyClock::now(); !error_ && !clientHasLeft();) {
      deadline_ = SteadyClock::time_point::max();
      pause_.expires_after(1s);
      const bool is_last = listener_state_.ends_streams;
      std::string text = stream.take();
      const bool may_continue = co_await stream.review();
      if (!may_continue) {
        text = stream.lastMessage();
        if (text.empty()) break;
        text = fmt::format("event: message\ndata: {}\n\n", text);
        co_await send(text);
        break;
      }
      if (text.empty() && SteadyClock::now() - quiet_since > 15s) text = ": still here\n\n";
      if (!text.empty()) {
        co_await send(text);
        quiet_since = SteadyClock::now();
      }
      if (is_last) break;
      boost::system::error_code woken;
      co_await pause_.async_wait(into(woken));
    }
  }

  // Closing over unread input would reset the connection, and the client could lose the reply.
  Async<void> closeGently() {
    deadline_ = SteadyClock::now() + 2s;
    if (tls_ && !error_) {
      // Do not wait for the peer's close_notify.
      SSL_set_shutdown(tls_->stream.native_handle(), SSL_RECEIVED_SHUTDOWN);
      co_await tls_->stream.async_shutdown(into(error_));
    }
    socket_.shutdown(tcp::socket::shutdown_send, error_);
    under_way_.reset();
    buffer_.clear();
    while (!error_) co_await socket_.async_read_some(buffer_.prepare(16 << 10), into(error_));
  }

  tcp::socket socket_;
  std::unique_ptr<Tls> tls_;  // Null for plain HTTP.
  ListenerState& listener_state_;
  const Counted counted_;
  std::optional<Counted> under_way_;  // Counts the current request or stream as under way.
  asio::steady_timer watchdog_{socket_.get_executor()};
  asio::steady_timer pause_{socket_.get_executor()};
  SteadyClock::time_point deadline_ = SteadyClock::time_point::max();
  boost::beast::flat_buffer buffer_{kLargestBuffer};
  boost::system::error_code error_;
  std::string peer_;
  bool is_from_proxy_ = false;
};

}  // namespace

Response faultResponse(const std::exception& thrown) {
  logFault("answering a request", {Code::Unavailable, thrown.what()});
  return errorResponse(500, "server_error", "The server could not answer.");
}

void startConnection(tcp::socket socket, ListenerState& listener_state) {
  const auto loop = socket.get_executor();
  asio::co_spawn(
      loop,
      HttpConnection::serve(std::make_shared<HttpConnection>(std::move(socket), listener_state)),
      asio::detached);
}

}  // namespace postern
