#pragma once

#include "server/metrics.h"
#include "server/router.h"

namespace postern {

/// Stands before the router, to trace, log and count requests.
class Monitor {
 public:
  struct Options {
    Metrics* metrics = nullptr;
    /// Each request has an id, which its reply and its log lines carry. Otherwise only one with a
    /// traceparent header has.
    bool traces = false;
    bool logs_access = false;
  };

  Monitor(Router& router, Options options) : router_(router), options_(options) {}

  Async<Response> handle(const Request& request);

  /// The private listener's routes. It needs metrics.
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
