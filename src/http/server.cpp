#include "http/server.h"

#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <sys/resource.h>

#include "base/log.h"
#include "base/text.h"
#include "http/connection.h"

namespace postern {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using asio::ip::tcp;

constexpr rlim_t kSpareFiles = 512;
constexpr int64_t kMostPrivateConnections = 64;
// A stream checks once a second whether it must end.
constexpr auto kStreamEndingTime = 2s;

// Raises the limit on open files, and leaves some for the databases.
int64_t roomForConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return int64_t(
      std::min<rlim_t>(files.rlim_cur - std::min(kSpareFiles, files.rlim_cur / 2), 50'000));
}

struct Loop : asio::io_context {
  Loop() : io_context(1) {}
  using io_context::shutdown;
};

class BeastServer final : public HttpServer {
 public:
  explicit BeastServer(size_t loops)
      : loops_(makeLoops(loops)), signals_(std::in_place, *loops_[0], SIGINT, SIGTERM) {}

  // Work that is dropped on one loop may hold a socket of another, or wake a coroutine there.
  ~BeastServer() override {
    public_.acceptor.reset();
    private_.acceptor.reset();
    signals_.reset();
    for (const auto& loop : loops_) loop->shutdown();
    for (auto& loop : loops_) loop.reset();
  }

  Result<uint16_t> listen(Side side, const std::string& host, uint16_t port) override {
    auto& acceptor = (side == Side::Public ? public_ : private_).acceptor.emplace(*loops_[0]);
    boost::system::error_code error;
    const auto found = tcp::resolver(*loops_[0])
                           .resolve(host, std::to_string(port), tcp::resolver::passive, error);
    if (!error) acceptor.open(found.begin()->endpoint().protocol(), error);
    if (!error) acceptor.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor.bind(found.begin()->endpoint(), error);
    if (!error) acceptor.listen(tcp::acceptor::max_listen_connections, error);
    if (!error) return acceptor.local_endpoint().port();
    return fail(Code::Unavailable, "Cannot listen on {}:{}: {}. Choose another address with {}.",
                host, port, error.message(), side == Side::Public ? "--listen" : "--metrics");
  }

  void run(Service service, Handler private_handler, Drain drain) override {
    public_.listener_state.service = std::move(service);
    private_.listener_state.service.handler = std::move(private_handler);
    asio::co_spawn(*loops_[0], acceptUntilClosed(public_, roomForConnections()), asio::detached);
    if (private_.acceptor)
      asio::co_spawn(*loops_[0], acceptUntilClosed(private_, kMostPrivateConnections),
                     asio::detached);
    asio::co_spawn(*loops_[0], drainOnSignal(drain), asio::detached);
    std::vector<std::jthread> threads;
    threads.reserve(loops_.size());
    for (const auto& loop : loops_) {
      threads.emplace_back([&loop] {
        const auto stay = asio::make_work_guard(*loop);
        while (!loop->stopped()) {
          try {
            loop->run();
          } catch (const std::exception& thrown) {  // The failure costs only this connection.
            logFault("serving a connection", {Code::Unavailable, thrown.what()});
          }
        }
      });
    }
  }

  bool isDraining() const override { return public_.listener_state.is_draining; }

  Load load() const override {
    const ListenerState& listener_state = public_.listener_state;
    return {listener_state.connections, listener_state.requests, listener_state.streams};
  }

 private:
  struct Listener {
    ListenerState listener_state;
    std::optional<tcp::acceptor> acceptor;
  };

  static std::vector<std::unique_ptr<Loop>> makeLoops(size_t count) {
    std::vector<std::unique_ptr<Loop>> loops(
        count > 0 ? count : std::clamp((std::thread::hardware_concurrency() + 1) / 2, 1U, 16U));
    for (auto& loop : loops) loop = std::make_unique<Loop>();
    return loops;
  }

  Async<void> acceptUntilClosed(Listener& listener, int64_t room) {
    tcp::acceptor& acceptor = listener.acceptor.value();
    asio::steady_timer pause(*loops_[0]);
    boost::system::error_code error;
    for (size_t turn = 0; acceptor.is_open(); ++turn) {
      tcp::socket socket(*loops_[turn % loops_.size()]);
      co_await acceptor.async_accept(socket, into(error));
      if (!error) startConnection(std::move(socket), listener.listener_state);
      while (acceptor.is_open() && (error || listener.listener_state.connections >= room)) {
        pause.expires_after(20ms);
        co_await pause.async_wait(into(error));
      }
    }
  }

  // Waits for `limit`. It ends early on a second signal, or once `count`, if given, is zero.
  Async<void> linger(std::chrono::seconds limit, const std::atomic<int64_t>* count) {
    asio::steady_timer pause(*loops_[0]);
    boost::system::error_code error;
    const Deadline end = std::chrono::steady_clock::now() + limit;
    while (!is_hurried_ && std::chrono::steady_clock::now() < end) {
      pause.expires_after(10ms);
      co_await pause.async_wait(into(error));
      if (count != nullptr && *count == 0) break;
    }
  }

  // Streams end last, since the old transport's replies travel on them.
  Async<void> drainOnSignal(Drain drain) {
    ListenerState& listener_state = public_.listener_state;
    boost::system::error_code error;
    co_await signals_->async_wait(into(error));
    signals_->async_wait(
        [this](boost::system::error_code /*error*/, int /*signal*/) { is_hurried_ = true; });
    listener_state.is_draining = true;
    co_await linger(drain.delay, nullptr);
    public_.acceptor.value().close(error);
    co_await linger(drain.limit, &listener_state.requests);
    listener_state.ends_streams = true;
    co_await linger(kStreamEndingTime, &listener_state.streams);
    if (const int64_t left = listener_state.requests; left > 0)
      logWarning(fmt::format("Stopping with {} unanswered.", counted(left, "request")));
    for (const auto& loop : loops_) loop->stop();
  }

  Listener public_;
  Listener private_;
  std::vector<std::unique_ptr<Loop>> loops_;
  std::optional<asio::signal_set> signals_;
  bool is_hurried_ = false;
};

}  // namespace

std::unique_ptr<HttpServer> HttpServer::make(size_t loops) {
  return std::make_unique<BeastServer>(loops);
}

}  // namespace postern
