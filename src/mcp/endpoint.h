#pragma once

#include "mcp/methods.h"

namespace postern {

/// The MCP transports: Streamable HTTP at the published path, and HTTP+SSE at /sse and /messages.
class McpEndpoint {
 public:
  McpEndpoint(LiveSite& live, CredentialCache& credentials, CallLimiter& calls, Trail& trail,
              ToolRunner& tools)
      : guards_(credentials, live, calls, trail, tools.detector()),
        streams_(live, credentials),
        methods_(guards_, tools, streams_) {}

  static bool serves(std::string_view path, const Settings& settings);
  Async<Response> handle(const Request& request, SnapshotPtr snapshot);

 private:
  Async<Response> route(const Request& request, const Admitted& visit);
  Async<Response> openStream(const Request& request, const Admitted& visit);
  Async<Response> postToStream(const Request& request, const Admitted& visit);
  Async<Response> answerBody(const Request& request, const Admitted& visit);
  Async<Response> answerBatch(const Json& batch, const Request& request, const Admitted& visit);

  Guards guards_;
  Streams streams_;
  Methods methods_;
};

}  // namespace postern
