#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "base/caller.h"
#include "base/json.h"
#include "mcp/rpc.h"
#include "mcp/streams.h"
#include "tools/tool_runner.h"

namespace postern {

/// The long calls that this node is answering, so that notifications/cancelled can stop one.
/// Thread-safe.
class RunningCalls {
  using Flags = std::multimap<std::string, std::atomic<bool>>;

 public:
  /// Lists a call for as long as it lives.
  class Entry {
   public:
    Entry(RunningCalls& calls, const Caller& caller, const Json& id);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    bool isCancelled() const { return place_->second; }

   private:
    RunningCalls& calls_;
    Flags::iterator place_;
  };

  /// Cancels the calls with that id which this caller made through this client, and no others.
  void cancel(const Caller& caller, const Json& id);

 private:
  std::mutex mutex_;
  Flags cancelled_;
};

/// An HTTP request to the MCP endpoint that has been admitted.
struct McpRequest {
  const Request& http;
  const Admitted& admitted;
  const Site& site;
  const EventStream* stream = nullptr;  ///< On HTTP+SSE, the stream that carries the replies.
};

/// Answers MCP messages, whichever transport they came by. Each leaves one audit record.
class Methods {
 public:
  Methods(Trail& trail, ToolRunner& tools, Streams& streams)
      : trail_(trail), tools_(tools), streams_(streams) {}

  /// Returns the reply to one message as Streamable HTTP would send it: 202 with no body if none is
  /// owed. With `has_own_status` the client sees the reply's HTTP status, and so can be challenged.
  Async<Response> answer(const Json& message, const McpRequest& request, bool has_own_status);

  /// Records a fault in a message, and returns the JSON-RPC error for it.
  Async<Response> refuse(const Json& message, const McpRequest& request, const RpcFault& fault,
                         Code code);

  /// Records a request that no tool answered, and then returns `response`. `method` must be empty
  /// or one that Postern serves, since the trail holds no text of a caller's choosing.
  Async<Response> record(const McpRequest& request, std::string_view method,
                         std::optional<Code> refusal, Response response);

 private:
  Async<Response> callTool(const Json& message, RpcCall call, const McpRequest& request,
                           bool has_own_status);
  Async<Response> subscribe(const RpcCall& call, const McpRequest& request);

  Trail& trail_;
  ToolRunner& tools_;
  Streams& streams_;
  RunningCalls running_;
};

}  // namespace postern
