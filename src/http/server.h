#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/async.h"
#include "http/message.h"

namespace postern {

constexpr size_t kLargestBody = 1 << 20;

using Handler = std::function<Async<Response>(const Request&)>;

/// HTTP/1.1, with an event loop for each core. A HEAD request reaches the handler as GET.
/// Destroy it last: work that outlives `run` still points into its loops.
class HttpServer {
 public:
  /// Port 0 takes any free one.
  static Result<std::unique_ptr<HttpServer>> listen(const std::string& host, uint16_t port);
  virtual ~HttpServer() = default;

  virtual uint16_t port() const = 0;

  /// Serves until SIGINT or SIGTERM, then gives requests under way a few seconds to finish.
  virtual void run(Handler handler) = 0;
};

}  // namespace postern
