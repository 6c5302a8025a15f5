#include "mcp/rpc.h"

#include "base/crypto.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr std::string_view kRevisionHeader = "MCP-Protocol-Version";
constexpr std::string_view kFirstRevisionWithoutNullIds = "2025-11-25";
constexpr size_t kLargestBatch = 20;

RpcFault invalidRequest(std::string message) {
  return {400, RpcFault::InvalidRequest, std::move(message)};
}

RpcFault unsupportedRevision(std::string_view requested) {
  return {400,
          RpcFault::UnsupportedRevision,
          fmt::format("Protocol version {} is not supported.", inQuotes(requested)),
          {{"supported", kRevisions}, {"requested", requested}}};
}

std::optional<RpcFault> checkMirror(const Request& request, std::string_view name,
                                    std::string_view expected) {
  constexpr std::string_view kOpening = "=?base64?";
  std::optional<std::string> value(trim(request.header(name)));
  if (name == "Mcp-Name" && value->starts_with(kOpening) && value->ends_with("?=")) {
    value = decodeBase64(value->substr(kOpening.size(), value->size() - kOpening.size() - 2));
  }
  if (value == expected) return {};
  return RpcFault{
      400, RpcFault::HeaderMismatch,
      fmt::format("The {} header must be {}, as in the body.", name, inQuotes(expected))};
}

std::optional<RpcFault> checkModern(const RpcCall& call, const Request& request) {
  const Json& meta = member(call.params, "_meta");
  const std::string revision = textMember(meta, metaKey("protocolVersion"));
  if (revision.empty() || !member(meta, metaKey("clientCapabilities")).is_object()) {
    return RpcFault{400, RpcFault::InvalidParams,
                    fmt::format("params._meta needs {} and {}.", metaKey("protocolVersion"),
                                metaKey("clientCapabilities"))};
  }
  if (auto fault = checkMirror(request, kRevisionHeader, revision)) return fault;
  if (revision != kModernRevision) return unsupportedRevision(revision);
  if (auto fault = checkMirror(request, "Mcp-Method", call.method)) return fault;
  if (call.method == "resources/read")
    return checkMirror(request, "Mcp-Name", textMember(call.params, "uri"));
  if (call.method != "tools/call" && call.method != "prompts/get") return {};
  return checkMirror(request, "Mcp-Name", textMember(call.params, "name"));
}

bool isModern(const Json& message, const Request& request) {
  static const std::string key = metaKey("protocolVersion");
  return trim(request.header(kRevisionHeader)) == kModernRevision ||
         member(member(message, "params"), "_meta").contains(key);
}

}  // namespace

std::string metaKey(std::string_view name) { return concat("io.modelcontextprotocol/", name); }

Json serverInfo() { return {{"name", "postern"}, {"version", POSTERN_VERSION}}; }

tl::expected<RpcCall, RpcFault> readCall(const Json& message, const Request& request) {
  static const Json nothing;
  if (textMemberView(message, "jsonrpc") != "2.0") {
    return tl::make_unexpected(invalidRequest(R"(A message is an object with "jsonrpc": "2.0".)"));
  }
  RpcCall call{member(message, "id"), textMemberView(message, "method"), member(message, "params"),
               isModern(message, request)};
  if (call.method.empty() && !message.contains("method") &&
      (message.contains("result") || message.contains("error"))) {
    return RpcCall{nothing, "", nothing};
  }
  if (call.method.empty() ||
      (!call.id.is_string() && !call.id.is_number() && message.contains("id")) ||
      !(call.params.is_null() || call.params.is_object())) {
    return tl::make_unexpected(
        invalidRequest("method is text, id is text or a number, and params is an object."));
  }
  const std::string_view revision = trim(request.header(kRevisionHeader));
  if (call.is_modern && !call.id.is_null()) {
    if (auto fault = checkModern(call, request)) return tl::make_unexpected(std::move(*fault));
  } else if (!revision.empty() && !contains(kRevisions, revision) && call.method != "initialize") {
    return tl::make_unexpected(unsupportedRevision(revision));
  }
  return call;
}

std::optional<RpcFault> checkBatch(const Json& batch, const Request& request) {
  const std::string_view revision = trim(request.header(kRevisionHeader));
  if (!revision.empty() && revision != "2025-03-26" && revision != "2024-11-05") {
    return invalidRequest("This protocol version has no batches. Send one message at a time.");
  }
  if (batch.empty() || batch.size() > kLargestBatch) {
    return invalidRequest(fmt::format("A batch holds from 1 to {} messages.", kLargestBatch));
  }
  for (const Json& message : batch) {
    if (isModern(message, request) || member(message, "method") == "initialize") {
      return invalidRequest("This message cannot be part of a batch.");
    }
  }
  return {};
}

std::string resultText(const RpcCall& call, std::string_view members) {
  static const std::string modern = fmt::format(R"("resultType":"complete","_meta":{},)",
                                                toJson({{metaKey("serverInfo"), serverInfo()}}));
  return concat(R"({"jsonrpc":"2.0","id":)", toJson(call.id), R"(,"result":{)",
                call.is_modern ? std::string_view(modern) : "", members, "}}");
}

std::string faultText(const Json& message, const Request& request, const RpcFault& fault) {
  Json reply{{"jsonrpc", "2.0"},
             {"error", {{"code", int(fault.number)}, {"message", fault.message}}}};
  if (!fault.data.is_null()) reply["error"]["data"] = fault.data;
  if (const Json& id = member(message, "id"); id.is_string() || id.is_number()) {
    reply["id"] = id;
  } else if (!isModern(message, request) &&
             trim(request.header(kRevisionHeader)) < kFirstRevisionWithoutNullIds) {
    reply["id"] = nullptr;
  }
  return toJson(reply);
}

}  // namespace postern
