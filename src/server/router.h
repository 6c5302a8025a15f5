#pragma once

#include "http/server.h"
#include "mcp/endpoint.h"
#include "server/engine.h"
#include "web/pages.h"

namespace postern {

/// Routes each request: MCP stays on the event loop, and OAuth and the pages go to threads.
class Router {
 public:
  Router(Authority& authority, Engine& engine, const HttpServer& http);
  ~Router();

  SnapshotCache& snapshots() { return pages_.admission.snapshots(); }

  /// Answers a request. If it went to the MCP endpoint, sets `is_mcp` unless that is null.
  Async<Response> handle(const Request& request, bool* is_mcp = nullptr);

  /// Returns the reply to /ready.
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
