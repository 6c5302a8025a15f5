#pragma once

#include <array>
#include <optional>
#include <string>

#include "http/message.h"

// Reads and writes JSON-RPC messages, in the form that each revision of MCP requires.
namespace postern {

constexpr std::string_view kModernRevision = "2026-07-28";

/// The revisions that are served, newest first. All but the first begin with `initialize`.
constexpr std::array<std::string_view, 5> kRevisions{kModernRevision, "2025-11-25", "2025-06-18",
                                                     "2025-03-26", "2024-11-05"};

/// Returns the key of one of the protocol's own members of `_meta`.
std::string metaKey(std::string_view name);

struct RpcFault {
  enum Number {
    ResourceNotFound = -32002,
    HeaderMismatch = -32020,
    UnsupportedRevision = -32022,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    ParseError = -32700,
  };

  int http_status;
  Number number;
  std::string message;
  Json data;
};

/// One message. Its members point into the message's JSON.
struct RpcCall {
  const Json& id;  ///< Null for a notification or a response, which get no reply.
  std::string_view method;
  const Json& params;
  bool is_modern = false;
};

/// Checks a message's form, and that the HTTP headers agree with it where its revision says so.
tl::expected<RpcCall, RpcFault> readCall(const Json& message, const Request& request);

/// Returns a fault if the request's revision has no batches, or if this batch is not allowed.
std::optional<RpcFault> checkBatch(const Json& batch, const Request& request);

/// Returns the reply to a call. `members` is the result object's JSON text without its braces.
std::string resultText(const RpcCall& call, std::string_view members);

/// Returns the error reply to a message. If the message's id cannot be read, the reply's is null or
/// is left out, as the request's revision requires.
std::string faultText(const Json& message, const Request& request, const RpcFault& fault);

Json serverInfo();

}  // namespace postern
