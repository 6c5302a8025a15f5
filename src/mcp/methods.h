#pragma once

#include "admission/guards.h"
#include "mcp/rpc.h"
#include "mcp/running_calls.h"
#include "mcp/streams.h"
#include "tools/tool_runner.h"

namespace postern {

/// Answers MCP messages, whatever transport they came by. Each leaves one audit record.
class Methods {
 public:
  Methods(Guards& guards, ToolRunner& tools, Streams& streams)
      : guards_(guards), tools_(tools), streams_(streams) {}

  /// The reply to one message as Streamable HTTP would send it: 202 and no body if none is owed.
  /// With `has_own_status`, the client sees the reply's HTTP status, and so can be challenged.
  Async<Response> answer(const Json& message, const Request& request, const Admitted& visit,
                         bool has_own_status);

  /// Records the fault and gives its reply.
  Async<Response> refuse(const Json& message, const Request& request, const Admitted& visit,
                         const RpcFault& fault, Code code);

 private:
  using Members = tl::expected<std::string, RpcFault>;

  Async<Response> callTool(const Json& message, const RpcCall& call, const Request& request,
                           const Admitted& visit, bool has_own_status);
  Async<Response> subscribe(const RpcCall& call, const Request& request, const Admitted& visit);
  Members membersFor(const RpcCall& call, const Request& request, const Admitted& visit);

  Guards& guards_;
  ToolRunner& tools_;
  Streams& streams_;
  RunningCalls running_;
};

}  // namespace postern
