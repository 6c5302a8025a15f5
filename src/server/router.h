#pragma once

#include "mcp/endpoint.h"
#include "server/engine.h"
#include "web/pages.h"

namespace postern {

/// Sends each request to its door: MCP on the event loop, OAuth and pages on threads of their own.
class Router {
 public:
  Router(Store& store, const Clock& clock, Authority& authority, Engine& engine, Address address);
  ~Router();

  LiveSite& live() { return live_; }
  Async<Response> handle(const Request& request);

 private:
  Response handleBlocking(const Request& request, const Snapshot& snapshot);

  Authority& authority_;
  CallLimiter calls_;
  // Apart from the engine's workers, so that slow queries never delay checking who is asking.
  std::unique_ptr<WorkerPool> doormen_;
  LiveSite live_;
  CredentialCache credentials_;
  McpEndpoint mcp_;
  const PageServices pages_;
};

}  // namespace postern
