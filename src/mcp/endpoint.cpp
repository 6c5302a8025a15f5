#include "mcp/endpoint.h"

#include "http/url.h"

namespace postern {
namespace {

constexpr std::string_view kStreamPath = "/sse";

}  // namespace

bool McpEndpoint::serves(std::string_view path, const Settings& settings) {
  return path == settings.mcp_path || path == kStreamPath || path == kMessagesPath ||
         (path.ends_with('/') && path.substr(0, path.size() - 1) == settings.mcp_path);
}

Async<Response> McpEndpoint::handle(const Request& request, SnapshotPtr snapshot) {
  if (request.method == "OPTIONS") co_return preflightResponse(request, "GET, POST, DELETE");
  const bool is_old = request.path == kStreamPath || request.path == kMessagesPath;
  const std::string_view resource =
      is_old ? kStreamPath : std::string_view(snapshot->publication()->settings().mcp_path);
  std::variant<Admitted, Response> verdict = co_await guards_.admit(request, snapshot, resource);
  Response response;
  if (const Admitted* visit = std::get_if<Admitted>(&verdict)) {
    response = co_await route(request, *visit);
  } else {
    response = std::move(std::get<Response>(verdict));
  }
  response.is_cross_origin = true;
  co_return response;
}

Async<Response> McpEndpoint::route(const Request& request, const Admitted& visit) {
  const std::string_view allowed = request.path == kStreamPath ? "GET" : "POST";
  if (request.method != allowed) {
    Response response = errorResponse(405, "method_not_allowed",
                                      fmt::format("This address takes {} alone.", allowed));
    response.add("Allow", std::string(allowed));
    // Clients try GET for a stream and DELETE to end a session, and 405 is the protocol's answer.
    const bool is_probe = request.path != kStreamPath && request.path != kMessagesPath &&
                          (request.method == "GET" || request.method == "DELETE");
    return is_probe ? guards_.record(visit, request.method, std::nullopt, std::move(response))
                    : guards_.record(visit, "", Code::BadRequest, std::move(response));
  }
  if (request.path == kStreamPath) return openStream(request, visit);
  return request.path == kMessagesPath ? postToStream(request, visit) : answerBody(request, visit);
}

Async<Response> McpEndpoint::openStream(const Request& request, const Admitted& visit) {
  const auto stream = streams_.open(visit, request);
  if (!stream) return guards_.record(visit, "sse", Code::OverLimit, tooManyStreams());
  stream->announceChanges(R"({"jsonrpc":"2.0","method":"notifications/tools/list_changed"})");
  stream->push("endpoint", fmt::format("{}?sessionId={}", kMessagesPath, stream->id()));
  return guards_.record(visit, "sse", std::nullopt, {.stream = stream});
}

Async<Response> McpEndpoint::postToStream(const Request& request, const Admitted& visit) {
  const auto stream = streams_.find(
      *visit.caller, fieldValue(parseForm(request.query).value_or(Fields()), "sessionId"));
  if (!stream) {
    Response response =
        errorResponse(404, "not_found", "You have no such stream open. Open one at /sse.");
    co_return co_await guards_.record(visit, "", Code::NotFound, std::move(response));
  }
  Admitted by_stream = visit;
  by_stream.stream = stream.get();
  Response reply = co_await answerBody(request, by_stream);
  if (reply.status != 200 || reply.stream) co_return reply;
  if (!stream->push("message", reply.body))
    co_return errorResponse(429, "rate_limited", "Read the stream before sending more.");
  co_return Response{202};
}

Async<Response> McpEndpoint::answerBody(const Request& request, const Admitted& visit) {
  const Json unread;
  if (request.body_too_large) {
    const RpcFault fault{413, RpcFault::InvalidRequest,
                         "OVER_LIMIT: The body is larger than 1 MiB. Send less."};
    co_return co_await methods_.refuse(unread, request, visit, fault, Code::OverLimit);
  }
  const Result<Json> body = parseJson(request.body);
  if (!body) {
    const RpcFault fault{400, RpcFault::ParseError, refusalText(body.error())};
    co_return co_await methods_.refuse(unread, request, visit, fault, body.error().code);
  }
  if (!body->is_array())
    co_return co_await methods_.answer(*body, request, visit, visit.stream == nullptr);
  const std::optional<RpcFault> fault = checkBatch(*body, request);
  if (fault) co_return co_await methods_.refuse(unread, request, visit, *fault, Code::BadRequest);
  co_return co_await answerBatch(*body, request, visit);
}

Async<Response> McpEndpoint::answerBatch(const Json& batch, const Request& request,
                                         const Admitted& visit) {
  std::optional<Response> over = co_await guards_.charge(visit, int64_t(batch.size()) - 1);
  if (over) co_return std::move(*over);
  Strings replies;
  for (const Json& message : batch) {
    Response reply = co_await methods_.answer(message, request, visit, false);
    if (reply.status >= 500) co_return reply;
    if (!reply.body.empty()) replies.push_back(std::move(reply.body));
  }
  if (replies.empty()) co_return Response{202};
  co_return jsonTextResponse(200, "[" + join(replies, ",") + "]");
}

}  // namespace postern
