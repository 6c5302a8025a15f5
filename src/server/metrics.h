#pragma once

#include <memory>
#include <string>

#include "http/server.h"
#include "state/store.h"

namespace postern {

/// What Prometheus scrapes. Every label is drawn from a set that callers cannot grow. Thread-safe.
class Metrics {
 public:
  /// A background thread counts tool calls from this node's trail, so counting slows no call.
  static Result<std::unique_ptr<Metrics>> open(Store& store, const HttpServer& http,
                                               const Certificate* certificate, bool logs_access);
  virtual ~Metrics() = default;

  virtual void countRequest(std::string_view route, int status, double seconds) = 0;

  /// Returns every metric in Prometheus's text format.
  virtual std::string text(bool is_ready) = 0;
};

}  // namespace postern
