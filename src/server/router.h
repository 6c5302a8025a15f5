#pragma once

#include "http/server.h"
#include "mcp/endpoint.h"
#include "server/engine.h"
#include "web/pages.h"

namespace postern {

/// Sends each request to its door: MCP on the event loop, OAuth and pages on threads of their own.
class Router {
 public:
  Router(Store& store, const Clock& clock, Authority& authority, Engine& engine,
         const HttpServer& http, Address address);
  ~Router();

  LiveSite& live() { return live_; }

  /// Sets `is_mcp`, if given, for a request that goes to that door.
  Async<Response> handle(const Request& request, bool* is_mcp = nullptr);

  /// The reply of /ready.
  Response readiness(const Result<SnapshotPtr>& snapshot) const;

 private:
  Response handleBlocking(const Request& request, const Snapshot& snapshot);

  const HttpServer& http_;
  Authority& authority_;
  CallLimiter calls_;
  // Apart from the engine's workers, so that slow queries never delay checking who is asking.
  std::unique_ptr<WorkerPool> sign_in_workers_;
  LiveSite live_;
  CredentialCache credentials_;
  McpEndpoint mcp_;
  const PageServices pages_;
};

}  // namespace postern
