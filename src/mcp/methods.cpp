#include "mcp/methods.h"

#include "config/tools/panels.h"
#include "mcp/refusals.h"
#include "tools/answer.h"
#include "tools/toolbox.h"
#include "tools/view.h"

namespace postern {
namespace {

// The only resource is the view of the MCP Apps extension, and only for callers with a tool that
// uses it.
constexpr std::string_view kViewType = "text/html;profile=mcp-app";

// The entry names no "csp", so a host applies its default policy, which allows no network.
std::string viewEntry(Json members) {
  members["uri"] = kViewUri;
  members["mimeType"] = kViewType;
  members["_meta"]["ui"]["prefersBorder"] = true;
  return "[" + toJson(members) + "]";
}

std::string resourceListing(const Toolbox& toolbox) {
  if (!hasView(toolbox)) return "[]";
  return viewEntry(
      {{"name", "panels"},
       {"title", "Panels"},
       {"description",
        "Draws a tool's answer as figures, tables, charts and timelines. It holds no data."}});
}

// The members of a result object as JSON text, without its braces.
using Members = tl::expected<std::string, RpcFault>;

// A message that is answered from the caller's list of tools alone.
struct Inquiry {
  const RpcCall& call;
  const McpRequest& request;
  const Toolbox& toolbox;
};

std::string membersOf(const Json& object) {
  const std::string text = toJson(object);
  return text.substr(1, text.size() - 2);
}

Members rpcFault(int status, RpcFault::Number number, std::string message, Json data = {}) {
  return tl::make_unexpected(RpcFault{status, number, std::move(message), std::move(data)});
}

// These answers differ by role and must not outlast a publish, so a client may not cache them.
std::string uncached(const RpcCall& call, std::string members) {
  if (call.is_modern) members += R"(,"ttlMs":0,"cacheScope":"private")";
  return members;
}

// Lists come whole, since some clients never ask for a second page.
Members wholeList(const RpcCall& call, std::string_view name, std::string_view array) {
  if (!textMember(call.params, "cursor").empty())
    return rpcFault(200, RpcFault::InvalidParams, "This list has one page. Leave out cursor.");
  return uncached(call, fmt::format(R"("{}":{})", name, array));
}

Json capabilities(const Toolbox& toolbox, bool announces_changes) {
  Json all{{"tools", {{"listChanged", announces_changes}}}, {"prompts", Json::object()}};
  if (!hasView(toolbox)) return all;
  all["resources"] = Json::object();
  all["extensions"][metaKey("ui")]["mimeTypes"] = Json::array({kViewType});
  return all;
}

Members initialize(const Inquiry& asked) {
  const std::string revision = textMember(asked.call.params, "protocolVersion");
  const bool is_served = revision != kModernRevision && contains(kRevisions, revision);
  Json info = serverInfo();
  info["title"] = asked.request.site.settings.name;
  return membersOf({{"protocolVersion", is_served ? std::string_view(revision) : kRevisions[1]},
                    {"capabilities", capabilities(asked.toolbox, asked.request.stream != nullptr)},
                    {"serverInfo", std::move(info)},
                    {"instructions", asked.toolbox.instructions()}});
}

Members discover(const Inquiry& asked) {
  return uncached(asked.call, membersOf({{"supportedVersions", kRevisions},
                                         {"capabilities", capabilities(asked.toolbox, true)},
                                         {"instructions", asked.toolbox.instructions()}}));
}

Members readResource(const Inquiry& asked) {
  const std::string uri = textMember(asked.call.params, "uri");
  if (uri == kViewUri && hasView(asked.toolbox)) {
    static const std::string contents = viewEntry({{"text", viewDocument().html}});
    return uncached(asked.call, R"("contents":)" + contents);
  }
  return rpcFault(200, asked.call.is_modern ? RpcFault::InvalidParams : RpcFault::ResourceNotFound,
                  "There is no such resource.", {{"uri", uri}});
}

struct Method {
  enum class Revisions { All, Modern, Older };

  std::string_view name;
  Members (*answer)(const Inquiry&) = nullptr;  // Null if Methods::answer handles it by itself.
  Revisions revisions = Revisions::All;

  bool answers(const RpcCall& call) const {
    return answer != nullptr &&
           revisions != (call.is_modern ? Revisions::Older : Revisions::Modern);
  }
};

constexpr auto kMcpMethods = std::to_array<Method>({
    {"tools/call"},
    {"subscriptions/listen"},
    {"notifications/initialized"},
    {"notifications/cancelled"},
    {"initialize", initialize, Method::Revisions::Older},
    {"ping", [](const Inquiry& /*asked*/) { return Members(""); }, Method::Revisions::Older},
    {"server/discover", discover, Method::Revisions::Modern},
    {"tools/list",
     [](const Inquiry& asked) { return wholeList(asked.call, "tools", asked.toolbox.listing()); }},
    {"resources/list",
     [](const Inquiry& asked) {
       return wholeList(asked.call, "resources", resourceListing(asked.toolbox));
     }},
    {"resources/read", readResource},
    {"resources/templates/list",
     [](const Inquiry& asked) { return wholeList(asked.call, "resourceTemplates", "[]"); }},
    {"prompts/list", [](const Inquiry& asked) { return wholeList(asked.call, "prompts", "[]"); }},
    {"prompts/get",
     [](const Inquiry& /*asked*/) {
       return rpcFault(200, RpcFault::InvalidParams, "There is no such prompt.");
     }},
});

// Returns a method with an empty name if the message names none that Postern serves.
Method methodOf(const Json& message) {
  const auto* found =
      std::ranges::find(kMcpMethods, textMemberView(message, "method"), &Method::name);
  return found == kMcpMethods.end() ? Method() : *found;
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

std::string runningCallKey(const Caller& caller, const Json& id) {
  return toJson(Json::array({caller.subject, caller.client, id}));
}

}  // namespace

Async<Response> Methods::answer(const Json& message, const McpRequest& request,
                                bool has_own_status) {
  const Method method = methodOf(message);
  const auto call = readCall(message, request.http);
  if (!call) return refuse(message, request, call.error(), Code::BadRequest);
  const Caller& caller = request.admitted.caller();
  if (call->id.is_null()) {
    if (method.name == "notifications/cancelled")
      running_.cancel(caller, member(call->params, "requestId"));
    return record(request, method.name, std::nullopt, {202});
  }
  if (method.name == "tools/call") return callTool(message, *call, request, has_own_status);
  if (method.name == "subscriptions/listen" && call->is_modern) return subscribe(*call, request);

  const auto toolbox = tools_.toolsFor(request.admitted.publication(), caller);
  const Members members =
      method.answers(*call)
          ? method.answer({*call, request, *toolbox})
          : rpcFault(call->is_modern ? 404 : 200, RpcFault::MethodNotFound,
                     fmt::format("There is no method {}.", inQuotes(call->method)));
  if (!members) return refuse(message, request, members.error(), Code::BadRequest);
  return record(request, method.name, std::nullopt,
                jsonTextResponse(200, resultText(*call, *members)));
}

Async<Response> Methods::callTool(const Json& message, RpcCall call, const McpRequest& request,
                                  bool has_own_status) {
  const Admitted& admitted = request.admitted;
  const std::string_view name = textMemberView(call.params, "name");
  const auto toolbox = tools_.toolsFor(admitted.publication(), admitted.caller());
  const Tool* tool = toolbox->find(name);
  // Only an agent has steps between which it can be stopped.
  std::optional<RunningCalls::Entry> running;
  HasLeft has_left;
  if (tool != nullptr && tool->agent != nullptr) {
    has_left = [&request, entry = &running.emplace(running_, admitted.caller(), call.id)] {
      return entry->isCancelled() ||
             (request.stream != nullptr ? request.stream->hasEnded() : request.http.isAbandoned());
    };
  }
  const Result<std::string> answer =
      co_await tools_.run(admitted, name, member(call.params, "arguments"), has_left);
  if (!answer && answer.error().code == Code::NotRecorded)
    co_return unavailableResponse(answer.error());
  if (!answer && answer.error().code == Code::UnknownTool) {
    const RpcFault fault{200, RpcFault::InvalidParams, refusalText(answer.error())};
    co_return jsonTextResponse(200, faultText(message, request.http, fault));
  }
  // A tool that the caller lacks, but that is not unknown, is one that the write scope would add.
  if (!answer && answer.error().code == Code::NotAllowed && tool == nullptr && has_own_status) {
    std::optional<Response> challenge = writeScopeChallenge(request.site, admitted.caller());
    if (challenge) {
      const bool would_write = co_await tools_.modeAllowsWrites(admitted);
      if (would_write) co_return std::move(*challenge);
    }
  }
  co_return jsonTextResponse(200, resultText(call, toolMembers(answer, tool)));
}

Async<Response> Methods::subscribe(const RpcCall& call, const McpRequest& request) {
  const auto stream = streams_.open(request.admitted, request.http);
  if (!stream) return record(request, "subscriptions/listen", Code::OverLimit, tooManyStreams());
  Json honoured = Json::object();
  if (member(member(call.params, "notifications"), "toolsListChanged") == true) {
    honoured["toolsListChanged"] = true;
    stream->announceChanges(subscriptionNotice(call, "notifications/tools/list_changed", {}));
  }
  stream->push("message", subscriptionNotice(call, "notifications/subscriptions/acknowledged",
                                             {{"notifications", honoured}}));
  return record(request, "subscriptions/listen", std::nullopt, {.stream = stream});
}

Async<Response> Methods::refuse(const Json& message, const McpRequest& request,
                                const RpcFault& fault, Code code) {
  return record(request, methodOf(message).name, code,
                jsonTextResponse(fault.http_status, faultText(message, request.http, fault)));
}

Async<Response> Methods::record(const McpRequest& request, std::string_view method,
                                std::optional<Code> refusal, Response response) {
  AuditRecord entry = request.admitted.auditRecord();
  entry.method = method;
  if (refusal) entry.setRefusal(*refusal);
  const Status recorded = co_await trail_.write(entry);
  if (!recorded) co_return unavailableResponse(recorded.error());
  co_return response;
}

RunningCalls::Entry::Entry(RunningCalls& calls, const Caller& caller, const Json& id)
    : calls_(calls) {
  const std::lock_guard lock(calls_.mutex_);
  place_ = calls_.cancelled_.emplace(runningCallKey(caller, id), false);
}

RunningCalls::Entry::~Entry() {
  const std::lock_guard lock(calls_.mutex_);
  calls_.cancelled_.erase(place_);
}

void RunningCalls::cancel(const Caller& caller, const Json& id) {
  const std::string key = runningCallKey(caller, id);
  const std::lock_guard lock(mutex_);
  for (auto [call, end] = cancelled_.equal_range(key); call != end; ++call) call->second = true;
}

}  // namespace postern
