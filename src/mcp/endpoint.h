#pragma once

#include "mcp/methods.h"

namespace postern {

/// The MCP transports: Streamable HTTP at the published path, and the older HTTP+SSE at /sse and
/// /messages. It checks a request's origin, has it admitted, and passes its messages to Methods.
class McpEndpoint {
 public:
  McpEndpoint(Admission& admission, Trail& trail, ToolRunner& tools)
      : admission_(admission),
        trail_(trail),
        streams_(admission),
        methods_(trail, tools, streams_) {}

  static bool serves(std::string_view path, const Settings& settings);
  Async<Response> handle(const Request& request, SnapshotPtr snapshot);

 private:
  Async<Refusal> refuseOrigin(const Request& request, const Snapshot& snapshot, Error error);
  Async<Response> route(const McpRequest& request);
  Async<Response> openStream(const McpRequest& request);
  Async<Response> postToStream(const McpRequest& request);
  Async<Response> answerBody(const McpRequest& request);
  Async<Response> answerBatch(const Json& batch, const McpRequest& request);

  Admission& admission_;
  Trail& trail_;
  Streams streams_;
  Methods methods_;
};

}  // namespace postern
