#pragma once

#include "server/metrics.h"
#include "server/router.h"

namespace postern {

/// Stands before the router where requests are traced, logged or counted.
class Monitor {
 public:
  /// `metrics` may be null.
  Monitor(Router& router, Metrics* metrics, bool logs_access)
      : router_(router), metrics_(metrics), logs_access_(logs_access) {}

  Async<Response> handle(const Request& request);

  /// The private listener's routes. It needs metrics.
  Async<Response> handlePrivate(const Request& request);

 private:
  void report(const Request& request, RequestNotes notes, const Response& response,
              Deadline started);

  Router& router_;
  Metrics* const metrics_;
  const bool logs_access_;
};

}  // namespace postern
