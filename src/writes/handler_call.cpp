#include "writes/handler_call.h"

#include "base/crypto.h"
#include "base/log.h"
#include "http/fetch.h"

namespace postern {
namespace {

constexpr int64_t kStatementSeconds = 60;
constexpr size_t kLongestHandlerRefusal = 1000;

// An answer cannot be paged as rows are, so by default it may be longer than other replies.
size_t longestAnswer(const Limits& limits) {
  constexpr size_t kByDefault = 32'000;
  return limits.reply_bytes == Limits().reply_bytes ? kByDefault : size_t(limits.reply_bytes);
}

Result<std::string> signStatement(WriteContext& context, const Caller& caller,
                                  const HandlerCall& call, const Url& url,
                                  const std::string& body) {
  const int64_t now = unixSeconds(context.clock.now());
  Json claims{{"iss", "postern"},
              {"aud", url.origin() + url.path},
              {"iat", now},
              {"exp", now + kStatementSeconds},
              {"jti", call.change.empty() ? "r_" + hex(randomBytes(12)) : call.change},
              {"body_sha256", hex(sha256(body))},
              {"tool", call.tool},
              {"tenant", caller.tenant.id},
              {"client_id", caller.assistant()},
              {"may_write", call.may_write}};
  if (caller.user) {
    claims.update(Json{{"sub", caller.user->id},
                       {"name", caller.user->name},
                       {"email", textOrNull(caller.user->email)},
                       {"role", textOrNull(caller.user->role)},
                       {"data", caller.user->data}});
  }
  if (!call.approved_by.empty()) claims["approved_by"] = call.approved_by;
  ASSIGN_OR_RETURN(const JsonWebKey key, context.signing_key.current());
  return key.sign("postern-call+jwt", claims);
}

// Returns the traceparent header of the request being answered, if it had one. Postern exports no
// span of its own, so the parent span stays the caller's.
std::string callersTraceparent() {
  const LogFields* fields = LogScope::current();
  if (fields == nullptr) return {};
  std::string header = "00";
  for (const std::string_view name : {"trace_id", "parent_id", "trace_flags"}) {
    const auto field = std::ranges::find(*fields, name, &LogFields::value_type::first);
    if (field == fields->end()) return {};
    header += "-" + field->second.get<std::string>();
  }
  return header;
}

Failure handlerRefusal(int status, const Json& reply) {
  std::string words;
  for (const Json* place : {&member(member(reply, "error"), "message"), &member(reply, "error"),
                            &member(reply, "message"), &member(reply, "detail")}) {
    if (words.empty() && place->is_string()) words = place->get<std::string>();
  }
  const Code code = status == 400 || status == 422   ? Code::InvalidArgument
                    : status == 404                  ? Code::NotFound
                    : status == 409                  ? Code::Conflict
                    : status == 413 || status == 429 ? Code::OverLimit
                                                     : Code::NotAllowed;
  if (words.empty()) return fail(code, "The application refused this, with status {}.", status);
  return fail(code, "The application says: {}", utf8Prefix(words, kLongestHandlerRefusal));
}

Failure noVerdict(const HandlerCall& call, Code code, std::string_view what) {
  if (!call.may_write)
    return fail({code, fmt::format("The application {}.", what), "Its handler gave no answer."});
  return fail({Code::OutcomeUnknown,
               fmt::format("The application {}, so this may or may not have been done. Do not "
                           "send it again before the person has checked in the application.",
                           what),
               "Its handler gave no verdict."});
}

}  // namespace

Result<Url> serviceUrl(const std::string& written, std::string_view what) {
  const auto unusable = [&](std::string detail) {
    return fail({Code::Unavailable,
                 fmt::format("The address of {} cannot be used. Tell the server's owner.", what),
                 std::move(detail)});
  };
  const auto text = expandEnvironment(written);
  if (!text) return unusable(text.error().message);
  auto url = parseUrl(*text);
  if (!url || !url->isProtected() || url->has_userinfo)
    return unusable("It must be https://, or http:// on loopback, with no password in it.");
  return std::move(*url);
}

Result<Url> handlerUrl(const Settings& settings, const std::string& handler) {
  if (isHandlerAddress(handler)) return serviceUrl(handler, "the application's handler");
  if (settings.handlers.url.empty())
    return fail(
        Code::Unavailable,
        R"(This runs in the application, and Postern has no address for it. The server's )"
        R"(owner can set "handlers": {{"url": "https://..."}} in postern.jsonc, and publish.)");
  ASSIGN_OR_RETURN(Url url, serviceUrl(settings.handlers.url, "the application's handlers"));
  url.path += (url.path.ends_with('/') ? "" : "/") + handler;
  return url;
}

Result<Json> callHandler(WriteContext& context, const Settings& settings, const Caller& caller,
                         const HandlerCall& call) {
  ASSIGN_OR_RETURN(const Url url, handlerUrl(settings, call.handler));
  const std::string body = toJson(call.body);
  const auto statement = signStatement(context, caller, call, url, body);
  if (!statement)
    return fail({Code::Unavailable, "The request cannot be signed, so nothing was sent.",
                 statement.error().message + " " + statement.error().detail});
  const int64_t timeout_ms = call.timeout_ms > 0 ? call.timeout_ms : settings.handlers.timeout_ms;
  FetchProgress progress;
  // The owner chose the address, so it may be a private one.
  FetchOptions options{
      .most_bytes = longestAnswer(settings.limits),
      .timeout = std::chrono::milliseconds(timeout_ms),
      .allow_private = true,
      .allow_http = true,
      .method = "POST",
      .headers = {{"Content-Type", "application/json"}, {"Authorization", "Bearer " + *statement}},
      .body = body,
      .stop = context.stopping.get_token(),
      .progress = &progress};
  if (std::string parent = callersTraceparent(); !parent.empty())
    options.headers.emplace_back("traceparent", std::move(parent));
  const Result<Fetched> fetched = fetch(url, options);
  if (!progress.is_sent)
    return fail({Code::Unavailable,
                 "The application cannot be reached, so nothing was sent. Try again later.",
                 fetched ? "" : fetched.error().detail});

  const Result<Json> reply = !fetched
                                 ? fail(fetched.error())
                                 : parseJson(trim(fetched->body).empty() ? "null" : fetched->body);
  if (progress.status / 100 == 4) return handlerRefusal(progress.status, reply.value_or(Json()));
  if (progress.timed_out)
    return noVerdict(call, Code::Timeout, fmt::format("did not answer within {} ms", timeout_ms));
  if (progress.status == 0) return noVerdict(call, Code::Unavailable, "gave no answer");
  if (progress.status / 100 != 2)
    return noVerdict(call, Code::Unavailable,
                     fmt::format("answered with status {}", progress.status));
  if (reply) return *reply;
  if (fetched || fetched.error().code != Code::OverLimit)
    return noVerdict(call, Code::Unavailable, "gave an answer that is not JSON");
  const std::string excess =
      fmt::format("The application's answer is longer than {} bytes", options.most_bytes);
  if (call.may_write) return Json{{"note", excess + ", so it is left out."}};
  return fail(Code::OverLimit, "{}. Ask for less.", excess);
}

}  // namespace postern
