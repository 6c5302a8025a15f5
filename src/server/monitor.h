#pragma once

#include "server/metrics.h"
#include "server/router.h"

namespace postern {

/// Stands before the router where requests are traced, logged or counted.
class Monitor {
 public:
  struct Options {
    Metrics* metrics = nullptr;
    bool traces = false;  ///< Each request has an id, which its reply and its log lines carry.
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
