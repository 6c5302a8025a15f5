#pragma once

#include "mcp/guards.h"
#include "mcp/rpc.h"
#include "mcp/streams.h"
#include "tools/tool_runner.h"

namespace postern {

/// Answers MCP messages, whatever transport they came by. Each leaves one audit record.
class Methods {
 public:
  Methods(Guards& guards, ToolRunner& tools, Streams& streams)
      : guards_(guards), tools_(tools), streams_(streams) {}

  /// The reply to one message as Streamable HTTP would send it: 202 and no body if none is owed.
  Async<Response> answer(const Json& message, const Request& request, const Visit& visit);

  /// Records the fault and gives its reply.
  Async<Response> refuse(const Visit& visit, const Json& id, std::string_view method,
                         const RpcFault& fault, Code code);

 private:
  using Members = tl::expected<std::string, RpcFault>;

  Async<Response> callTool(const RpcCall& call, const Visit& visit);
  Async<Response> subscribe(const RpcCall& call, const Request& request, const Visit& visit);
  Members membersFor(const RpcCall& call, const Request& request, const Visit& visit);

  Guards& guards_;
  ToolRunner& tools_;
  Streams& streams_;
};

}  // namespace postern
