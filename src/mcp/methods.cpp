#include "mcp/methods.h"

#include "mcp/resources.h"
#include "tools/readable_answer.h"
#include "tools/view.h"

namespace postern {
namespace {

// Only these reach the trail, which holds no text of a caller's choosing.
constexpr std::array<std::string_view, 13> kKnownMethods{"initialize",
                                                         "ping",
                                                         "server/discover",
                                                         "tools/list",
                                                         "tools/call",
                                                         "resources/list",
                                                         "resources/read",
                                                         "resources/templates/list",
                                                         "prompts/list",
                                                         "prompts/get",
                                                         "subscriptions/listen",
                                                         "notifications/initialized",
                                                         "notifications/cancelled"};

std::string_view knownMethod(const Json& message) {
  const auto* found =
      std::find(kKnownMethods.begin(), kKnownMethods.end(), textMemberView(message, "method"));
  return found == kKnownMethods.end() ? std::string_view() : *found;
}

std::string inside(const Json& object) {
  const std::string text = toJson(object);
  return text.substr(1, text.size() - 2);
}

// Lists differ by role and must not outlast a publish.
std::string cacheable(const RpcCall& call, std::string members) {
  if (call.is_modern) members += R"(,"ttlMs":0,"cacheScope":"private")";
  return members;
}

Json capabilities(const Toolbox& toolbox, bool announces_changes) {
  Json all{{"tools", {{"listChanged", announces_changes}}}, {"prompts", Json::object()}};
  declareResources(toolbox, all);
  return all;
}

std::string initializeMembers(const RpcCall& call, const Publication& publication,
                              const Toolbox& toolbox, bool has_stream) {
  const std::string asked = textMember(call.params, "protocolVersion");
  Json info = serverInfo();
  info["title"] = publication.settings().name;
  return inside({{"protocolVersion", asked != kModernRevision && contains(kRevisions, asked)
                                         ? std::string_view(asked)
                                         : kRevisions[1]},
                 {"capabilities", capabilities(toolbox, has_stream)},
                 {"serverInfo", std::move(info)},
                 {"instructions", toolbox.instructions()}});
}

// An error has no structuredContent: some clients check it against the output schema even then.
std::string toolMembers(const Result<std::string>& answer, const Tool* tool) {
  constexpr size_t kRoomAroundAnswer = 64;
  std::string members;
  members.reserve((answer ? answer->size() * 5 / 2 : 0) + kRoomAroundAnswer);
  members += R"("content":[{"type":"text","text":)";
  if (!answer) {
    members += toJson(refusalText(answer.error()));
    return members.append(R"(}],"isError":true)");
  }
  if (tool != nullptr && hasView(*tool)) {
    appendJsonString(members, readableAnswer(*tool->named, *answer));
  } else {
    appendJsonString(members, *answer);
  }
  members.append(R"(}],"structuredContent":)").append(*answer);
  return members;
}

std::string subscriptionNotice(const RpcCall& call, std::string_view method, Json params) {
  params["_meta"][metaKey("subscriptionId")] = call.id;
  return toJson({{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}});
}

}  // namespace

Async<Response> Methods::answer(const Json& message, const Request& request, const Admitted& visit,
                                bool has_own_status) {
  const std::string_view method = knownMethod(message);
  const auto call = readCall(message, request);
  if (!call) co_return co_await refuse(message, request, visit, call.error(), Code::BadRequest);
  if (call->id.is_null()) {
    if (method == "notifications/cancelled")
      running_.cancel(*visit.caller, member(call->params, "requestId"));
    Response accepted{202};
    co_return co_await guards_.record(visit, method, std::nullopt, std::move(accepted));
  }
  if (method == "tools/call")
    co_return co_await callTool(message, *call, request, visit, has_own_status);
  if (method == "subscriptions/listen" && call->is_modern)
    co_return co_await subscribe(*call, request, visit);

  const Members members = membersFor(*call, request, visit);
  if (!members)
    co_return co_await refuse(message, request, visit, members.error(), Code::BadRequest);
  Response response = jsonTextResponse(200, resultText(*call, *members));
  co_return co_await guards_.record(visit, method, std::nullopt, std::move(response));
}

Methods::Members Methods::membersFor(const RpcCall& call, const Request& request,
                                     const Admitted& visit) {
  const auto fault = [](int status, RpcFault::Number number, std::string message, Json data = {}) {
    return tl::make_unexpected(RpcFault{status, number, std::move(message), std::move(data)});
  };
  const std::string_view method = call.method;
  const auto toolbox = tools_.toolsFor(visit.publication(), *visit.caller);
  if (!call.is_modern && method == "initialize")
    return initializeMembers(call, *visit.publication(), *toolbox, request.path == kMessagesPath);
  if (!call.is_modern && method == "ping") return "";
  if (call.is_modern && method == "server/discover") {
    return cacheable(call, inside({{"supportedVersions", kRevisions},
                                   {"capabilities", capabilities(*toolbox, true)},
                                   {"instructions", toolbox->instructions()}}));
  }
  // Lists come whole, since some clients never ask for a second page.
  if (method.ends_with("/list") && contains(kKnownMethods, method) &&
      !textMember(call.params, "cursor").empty()) {
    return fault(200, RpcFault::InvalidParams, "This list has one page. Leave out cursor.");
  }
  if (method == "tools/list") return cacheable(call, R"("tools":)" + toolbox->listing());
  if (method == "resources/list")
    return cacheable(call, R"("resources":)" + resourceListing(*toolbox));
  if (method == "resources/templates/list") return cacheable(call, R"("resourceTemplates":[])");
  if (method == "prompts/list") return cacheable(call, R"("prompts":[])");
  if (method == "prompts/get")
    return fault(200, RpcFault::InvalidParams, "There is no such prompt.");
  if (method == "resources/read") {
    const std::string uri = textMember(call.params, "uri");
    if (const std::string* contents = resourceContents(*toolbox, uri))
      return cacheable(call, R"("contents":)" + *contents);
    return fault(200, call.is_modern ? RpcFault::InvalidParams : RpcFault::ResourceNotFound,
                 "There is no such resource.", {{"uri", uri}});
  }
  return fault(call.is_modern ? 404 : 200, RpcFault::MethodNotFound,
               fmt::format("There is no method {}.", inQuotes(method)));
}

Async<Response> Methods::callTool(const Json& message, const RpcCall& call, const Request& request,
                                  const Admitted& visit, bool has_own_status) {
  const std::string_view name = textMemberView(call.params, "name");
  const auto toolbox = tools_.toolsFor(visit.publication(), *visit.caller);
  const Tool* tool = toolbox->find(name);
  // Only an agent has steps to stop between.
  std::optional<RunningCalls::Entry> running;
  if (tool != nullptr && tool->agent != nullptr) running.emplace(running_, *visit.caller, call.id);
  const Channel channel{[&](int64_t calls) -> Status {
    const bool has_left =
        visit.stream != nullptr ? visit.stream->hasEnded() : request.isAbandoned();
    if (has_left || (running && running->isCancelled())) return stoppedByCaller();
    return guards_.recheck(visit, calls);
  }};
  const Result<std::string> answer =
      co_await tools_.run(visit.publication(), *visit.caller, name,
                          member(call.params, "arguments"), visit.origin, &channel);
  if (!answer && answer.error().code == Code::NotRecorded)
    co_return unavailableResponse(answer.error());
  if (!answer && answer.error().code == Code::UnknownTool) {
    const RpcFault fault{200, RpcFault::InvalidParams, refusalText(answer.error())};
    co_return jsonTextResponse(200, faultText(message, request, fault));
  }
  // A tool that is refused like this, and not unknown, is one that the write scope would add.
  if (!answer && answer.error().code == Code::NotAllowed && tool == nullptr && has_own_status) {
    std::optional<Response> challenge = writeScopeChallenge(visit);
    if (challenge) {
      const bool would_write =
          co_await tools_.modeAllowsWrites(*visit.publication(), *visit.caller);
      if (would_write) co_return std::move(*challenge);
    }
  }
  co_return jsonTextResponse(200, resultText(call, toolMembers(answer, tool)));
}

Async<Response> Methods::subscribe(const RpcCall& call, const Request& request,
                                   const Admitted& visit) {
  const auto stream = streams_.open(visit, request);
  if (!stream)
    return guards_.record(visit, "subscriptions/listen", Code::OverLimit, tooManyStreams());
  Json honoured = Json::object();
  if (member(member(call.params, "notifications"), "toolsListChanged") == true) {
    honoured["toolsListChanged"] = true;
    stream->announceChanges(subscriptionNotice(call, "notifications/tools/list_changed", {}));
  }
  stream->push("message", subscriptionNotice(call, "notifications/subscriptions/acknowledged",
                                             {{"notifications", honoured}}));
  return guards_.record(visit, "subscriptions/listen", std::nullopt, {.stream = stream});
}

Async<Response> Methods::refuse(const Json& message, const Request& request, const Admitted& visit,
                                const RpcFault& fault, Code code) {
  return guards_.record(visit, knownMethod(message), code,
                        jsonTextResponse(fault.http_status, faultText(message, request, fault)));
}

}  // namespace postern
