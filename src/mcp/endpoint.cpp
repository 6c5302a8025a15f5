#include "mcp/endpoint.h"

#include "http/url.h"
#include "mcp/refusals.h"

namespace postern {
namespace {

constexpr std::string_view kStreamPath = "/sse";

bool isOldTransport(std::string_view path) { return path == kStreamPath || path == kMessagesPath; }

}  // namespace

bool McpEndpoint::serves(std::string_view path, const Settings& settings) {
  return path == settings.mcp_path || isOldTransport(path) ||
         (path.ends_with('/') && path.substr(0, path.size() - 1) == settings.mcp_path);
}

Async<Response> McpEndpoint::handle(const Request& request, SnapshotPtr snapshot) {
  if (request.method == "OPTIONS") co_return preflightResponse(request, "GET, POST, DELETE");
  const std::string_view host = request.header("Host");
  const Site& site = snapshot->siteFor(host);
  const std::string_view resource =
      isOldTransport(request.path) ? kStreamPath : std::string_view(site.settings.mcp_path);
  Status is_ours = snapshot->checkHost(host);
  if (is_ours) is_ours = snapshot->checkOrigin(request.header("Origin"));

  Response response;
  if (is_ours) {
    const Result<std::string_view> bearer = bearerTokenOf(request);
    const auto admitted = co_await admission_.admitBearer(snapshot, host, bearer);
    if (admitted) {
      const McpRequest accepted{request, *admitted, site};
      response = co_await route(accepted);
    } else {
      response = refusalResponse(admitted.error(), site, resource);
    }
  } else {
    const Refusal refusal = co_await refuseOrigin(request, *snapshot, is_ours.error());
    response = refusalResponse(refusal, site, resource);
  }
  response.is_cross_origin = true;
  co_return response;
}

Async<Refusal> McpEndpoint::refuseOrigin(const Request& request, const Snapshot& snapshot,
                                         Error error) {
  const Publication& publication = *snapshot.publication();
  const Result<std::string_view> bearer = bearerTokenOf(request);
  AuditRecord record{.event = "request", .surface = publication.number()};
  record.auth = codeName(bearer ? Code::AuthInvalid : bearer.error().code);
  record.setRefusal(Code::BadOrigin);
  if (publication.settings().audit.counts) record.setCounts(0, std::chrono::steady_clock::now());
  std::string origin = "origin";
  const Status recorded = co_await trail_.writeRefusal(std::move(record), std::move(origin));
  if (!recorded) error = recorded.error();
  co_return Refusal{std::move(error)};
}

Async<Response> McpEndpoint::route(const McpRequest& request) {
  const std::string& path = request.http.path;
  const std::string& method = request.http.method;
  const std::string_view allowed = path == kStreamPath ? "GET" : "POST";
  if (method != allowed) {
    Response response = errorResponse(405, "method_not_allowed",
                                      fmt::format("This address takes {} alone.", allowed));
    response.add("Allow", std::string(allowed));
    // Clients try GET for a stream and DELETE to end a session, and 405 is the protocol's answer.
    const bool is_probe = !isOldTransport(path) && (method == "GET" || method == "DELETE");
    return is_probe ? methods_.record(request, method, std::nullopt, std::move(response))
                    : methods_.record(request, "", Code::BadRequest, std::move(response));
  }
  if (path == kStreamPath) return openStream(request);
  return path == kMessagesPath ? postToStream(request) : answerBody(request);
}

Async<Response> McpEndpoint::openStream(const McpRequest& request) {
  const auto stream = streams_.open(request.admitted, request.http);
  if (!stream) return methods_.record(request, "sse", Code::OverLimit, tooManyStreams());
  stream->announceChanges(R"({"jsonrpc":"2.0","method":"notifications/tools/list_changed"})");
  stream->push("endpoint", fmt::format("{}?sessionId={}", kMessagesPath, stream->id()));
  return methods_.record(request, "sse", std::nullopt, {.stream = stream});
}

Async<Response> McpEndpoint::postToStream(const McpRequest& request) {
  const Fields query = parseForm(request.http.query).value_or(Fields());
  const auto stream = streams_.find(request.admitted.caller(), fieldValue(query, "sessionId"));
  if (!stream) {
    Response response =
        errorResponse(404, "not_found", "You have no such stream open. Open one at /sse.");
    co_return co_await methods_.record(request, "", Code::NotFound, std::move(response));
  }
  McpRequest by_stream = request;
  by_stream.stream = stream.get();
  Response reply = co_await answerBody(by_stream);
  if (reply.status != 200 || reply.stream) co_return reply;
  if (!stream->push("message", reply.body))
    co_return errorResponse(429, "rate_limited", "Read the stream before sending more.");
  co_return Response{202};
}

Async<Response> McpEndpoint::answerBody(const McpRequest& request) {
  const Json unread;
  if (request.http.body_too_large) {
    const RpcFault fault{413, RpcFault::InvalidRequest,
                         "OVER_LIMIT: The body is larger than 1 MiB. Send less."};
    co_return co_await methods_.refuse(unread, request, fault, Code::OverLimit);
  }
  const Result<Json> body = parseJson(request.http.body);
  if (!body) {
    const RpcFault fault{400, RpcFault::ParseError, refusalText(body.error())};
    co_return co_await methods_.refuse(unread, request, fault, body.error().code);
  }
  if (!body->is_array())
    co_return co_await methods_.answer(*body, request, request.stream == nullptr);
  const std::optional<RpcFault> fault = checkBatch(*body, request.http);
  if (fault) co_return co_await methods_.refuse(unread, request, *fault, Code::BadRequest);
  co_return co_await answerBatch(*body, request);
}

Async<Response> McpEndpoint::answerBatch(const Json& batch, const McpRequest& request) {
  // The first message was counted when the request was admitted.
  const std::optional<Refusal> over =
      co_await admission_.countCalls(request.admitted, int64_t(batch.size()) - 1);
  if (over) co_return refusalResponse(*over, request.site, request.site.settings.mcp_path);
  Strings replies;
  for (const Json& message : batch) {
    Response reply = co_await methods_.answer(message, request, false);
    if (reply.status >= 500) co_return reply;
    if (!reply.body.empty()) replies.push_back(std::move(reply.body));
  }
  if (replies.empty()) co_return Response{202};
  co_return jsonTextResponse(200, "[" + join(replies, ",") + "]");
}

}  // namespace postern
