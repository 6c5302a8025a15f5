#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "base/async.h"
#include "http/certificate.h"
#include "http/message.h"
#include "http/proxies.h"

namespace postern {

constexpr size_t kLargestBody = 1 << 20;

using Handler = std::function<Async<Response>(const Request&)>;

/// Logs what a handler threw, and gives the reply to it.
Response faultResponse(const std::exception& thrown);

/// How a listener serves its clients.
struct Service {
  Handler handler;
  const Certificate* certificate = nullptr;  ///< Null for plain HTTP.
  TrustedProxies proxies;
};

/// How a server stops.
struct Drain {
  std::chrono::seconds delay{0};  ///< New connections are still accepted for this long.
  std::chrono::seconds limit{5};  ///< Then requests under way have this long.
};

/// HTTP/1.1 on one or more event loops. A HEAD request reaches the handler as GET.
/// Destroy it last: work that outlives `run` still points into its loops.
class HttpServer {
 public:
  /// The private listener takes few connections, and answers until the drain is over.
  enum class Side { Public, Private };

  /// The load on the public listener.
  struct Load {
    int64_t connections;
    int64_t requests;
    int64_t streams;
  };

  /// Makes a server with so many event loops. Zero means one for every two cores, which leaves the
  /// other core to worker threads, a database or a proxy.
  static std::unique_ptr<HttpServer> make(size_t loops);
  virtual ~HttpServer() = default;

  /// Starts listening, and returns the port. Port 0 takes any free one.
  virtual Result<uint16_t> listen(Side side, const std::string& host, uint16_t port) = 0;

  /// Serves until SIGINT or SIGTERM, and then drains. A second signal cuts that short.
  virtual void run(Service service, Handler private_handler, Drain drain) = 0;

  /// Thread-safe.
  virtual bool isDraining() const = 0;
  virtual Load load() const = 0;
};

}  // namespace postern
