#pragma once

#include "http/server.h"
#include "mcp/endpoint.h"
#include "server/engine.h"
#include "web/pages.h"

namespace postern {

/// Sends each request to its door: MCP on the event loop, OAuth and pages on threads of their own.
class Router {
 public:
  Router(Authority& authority, Engine& engine, const HttpServer& http);
  ~Router();

  SnapshotCache& snapshots() { return pages_.admission.snapshots(); }

  /// Sets `is_mcp`, if given, for a request that goes to that door.
  Async<Response> handle(const Request& request, bool* is_mcp = nullptr);

  /// The reply of /ready.
  Response readiness(const Result<SnapshotPtr>& snapshot) const;

 private:
  Response handleBlocking(const Request& request, const SnapshotPtr& snapshot);

  const HttpServer& http_;
  Authority& authority_;
  McpEndpoint mcp_;
  const PageServices pages_;
  // OAuth and the pages have their own threads, so that slow queries never delay a sign-in. They
  // are declared last, so that their jobs finish before the other members are destroyed.
  WorkerPool page_workers_;
};

}  // namespace postern
