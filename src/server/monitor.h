#pragma once

#include "server/metrics.h"
#include "server/router.h"

namespace postern {

/// Wraps the router, to trace, log and count requests.
class Monitor {
 public:
  struct Options {
    Metrics* metrics = nullptr;
    /// Gives every request an id, which its reply and its log lines carry. Without this, only a
    /// request with a traceparent header gets one.
    bool traces = false;
    bool logs_access = false;
  };

  Monitor(Router& router, Options options) : router_(router), options_(options) {}

  Async<Response> handle(const Request& request);

  /// Answers a request to the private listener. `Options::metrics` must be set.
  Async<Response> handlePrivate(const Request& request);

 private:
  Async<Response> answerTraced(const Request& request);
  Async<Response> answer(const Request& request);
  void report(const Request& request, std::string_view route, const Response& response,
              Deadline started);

  Router& router_;
  const Options options_;
};

}  // namespace postern
