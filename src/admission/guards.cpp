#include "admission/guards.h"

#include "base/log.h"

namespace postern {
namespace {

Result<std::string_view> bearerOf(const Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  const auto is_authorization = [](const auto& field) {
    return equalsIgnoringCase(field.first, "Authorization");
  };
  if (std::count_if(request.headers.begin(), request.headers.end(), is_authorization) > 1) {
    return fail(Code::AuthInvalid, "Send one Authorization header.");
  }
  const std::string_view header = request.header("Authorization");
  if (!equalsIgnoringCase(header.substr(0, kScheme.size()), kScheme)) {
    return fail(Code::AuthMissing, "Sign in with OAuth, or send an API key as a bearer token.");
  }
  return trim(header.substr(kScheme.size()));
}

// RFC 6750 section 3, and RFC 9728 section 5.1. No error is named where no credential came.
Response challenge(const Error& error, const Site& site, std::string_view resource_path) {
  const bool is_missing = error.code == Code::AuthMissing;
  const bool lacks_scope = error.code == Code::NotAllowed;
  const std::string_view name = lacks_scope ? "insufficient_scope" : "invalid_token";
  Response response =
      errorResponse(lacks_scope ? 403 : 401, is_missing ? "unauthorized" : name, error.message);
  response.add(
      "WWW-Authenticate",
      fmt::format(
          R"(Bearer {}resource_metadata="{}/.well-known/oauth-protected-resource{}", scope="{}")",
          is_missing ? "" : fmt::format(R"(error="{}", )", name), site.origin, resource_path,
          site.advertisedScopes()));
  return response;
}

// An issuer's outage comes without detail: it is logged for each fetch, and not for each request.
Response uncheckedResponse(const Error& error) {
  if (!error.detail.empty()) logFault("refusing a request", error);
  return errorResponse(503, "temporarily_unavailable", error.message).add("Retry-After", "5");
}

AuditRecord recordOf(const Admitted& visit, std::optional<Code> refusal) {
  AuditRecord record{.event = "request", .surface = visit.publication()->number()};
  if (visit.caller) record.setCaller(*visit.caller);
  if (refusal) record.setRefusal(*refusal);
  if (visit.publication()->settings().audit.counts) record.setCounts(0, visit.started);
  return record;
}

}  // namespace

Response unavailableResponse(const Error& error) {
  if (error.code != Code::NotRecorded) logFault("refusing a request", error);
  Response response = errorResponse(503, "temporarily_unavailable",
                                    "The server cannot answer now. Try again shortly.");
  response.add("Retry-After", "5");
  return response;
}

std::optional<Response> writeScopeChallenge(const Admitted& visit) {
  const Site& site = visit.snapshot->siteFor(visit.host);
  const Caller& caller = *visit.caller;
  // Supabase offers no scope for writing, and another issuer may be set up without one.
  const bool is_on_offer = !site.provider().isSupabase() &&
                           site.advertisedScopes().find(site.writeScope()) != std::string::npos;
  if (!is_on_offer || !caller.user || caller.write_withheld) return {};
  const Error error{Code::NotAllowed,
                    fmt::format("This tool needs the scope {}. Connect again, and allow changes.",
                                site.writeScope())};
  return challenge(error, site, site.settings.mcp_path);
}

Async<std::variant<Admitted, Response>> Guards::admit(const Request& request, SnapshotPtr snapshot,
                                                      std::string_view resource_path) {
  Admitted visit{.snapshot = std::move(snapshot), .started = std::chrono::steady_clock::now()};
  visit.host = request.header("Host");
  const Site& site = visit.snapshot->siteFor(visit.host);

  Status welcome = visit.snapshot->checkHost(visit.host);
  if (welcome) welcome = visit.snapshot->checkOrigin(request.header("Origin"));
  const Result<std::string_view> bearer = bearerOf(request);
  if (!welcome) {
    AuditRecord record = recordOf(visit, Code::BadOrigin);
    record.auth = codeName(bearer ? Code::AuthInvalid : bearer.error().code);
    Response response = errorResponse(403, "forbidden", welcome.error().message);
    co_return co_await refuse(std::move(record), "origin", std::move(response));
  }

  Result<CallerPtr> caller;
  if (bearer) {
    caller = credentials_.atHand(*bearer, *visit.snapshot, site);
    if (*caller == nullptr)
      caller = co_await credentials_.callerFor(*bearer, *visit.snapshot, site);
  } else {
    caller = fail(bearer.error());
  }
  // Whatever is accepted here is an assistant, and an assistant's token must never decide.
  if (caller && contains(site.settings.approvals.first_party_clients, (*caller)->client))
    caller =
        fail(Code::AuthInvalid,
             "The token is that of the application itself. Connect the assistant with its own.");
  if (!caller) {
    const Error& error = caller.error();
    const bool is_missing = error.code == Code::AuthMissing;
    const bool is_own_fault =
        !is_missing && error.code != Code::AuthInvalid && error.code != Code::NotAllowed;
    AuditRecord record = recordOf(visit, error.code);
    record.auth = codeName(is_missing ? Code::AuthMissing : Code::AuthInvalid);
    std::string origin = record.code;
    Response response =
        is_own_fault ? uncheckedResponse(error) : challenge(error, site, resource_path);
    co_return co_await refuse(std::move(record), std::move(origin), std::move(response));
  }
  visit.origin = site.origin;
  visit.caller = std::move(*caller);
  visit.bearer = *bearer;

  if (const Status on = live_.switches().checkAssistant(*visit.caller); !on) {
    AuditRecord record = recordOf(visit, Code::Disabled);
    std::string origin = "off " + visit.caller->subject;
    Response response = errorResponse(403, "disabled", on.error().message);
    co_return co_await refuse(std::move(record), std::move(origin), std::move(response));
  }

  if (calls_.admitAtOnce(visit.caller->subject, site.settings.limits.calls_per_minute))
    co_return visit;
  std::optional<Response> over = co_await charge(visit, 1);
  if (over) co_return std::move(*over);
  co_return visit;
}

Async<std::optional<Response>> Guards::charge(const Admitted& visit, int64_t calls) {
  const int64_t limit = visit.publication()->settings().limits.calls_per_minute;
  const auto admitted = co_await calls_.admit(visit.caller->subject, limit, calls);
  if (!admitted) {
    AuditRecord record = recordOf(visit, Code::Unavailable);
    Response response = unavailableResponse(admitted.error());
    co_return co_await refuse(std::move(record), "limiter", std::move(response));
  }
  const int64_t wait = admitted->count();
  if (wait == 0) co_return std::nullopt;
  Response response = errorResponse(429, "rate_limited",
                                    fmt::format("The limit is {} a minute. Try again in {}.",
                                                counted(limit, "call"), counted(wait, "second")));
  response.add("Retry-After", std::to_string(wait));
  co_await detector_.countRefusal(*visit.publication(), *visit.caller, Code::RateLimited);
  AuditRecord record = recordOf(visit, Code::RateLimited);
  std::string origin = "rate " + visit.caller->subject;
  co_return co_await refuse(std::move(record), std::move(origin), std::move(response));
}

Status Guards::recheck(const Admitted& visit, int64_t calls) {
  ASSIGN_OR_RETURN(const SnapshotPtr snapshot, blockOn(live_.current()));
  ASSIGN_OR_RETURN(
      const CallerPtr caller,
      blockOn(credentials_.callerFor(visit.bearer, *snapshot, snapshot->siteFor(visit.host))));
  const auto rights = [](const Caller& one) {
    const User user = one.user.value_or(User());
    return std::tuple(one.tenant.source, one.tenant.shares_source, user.role, user.email,
                      user.data);
  };
  const Publication& now = *snapshot->publication();
  const Publication& then = *visit.publication();
  if (rights(*caller) != rights(*visit.caller) ||
      (now.number() != then.number() && now.surface() != then.surface()))
    return fail(Code::Conflict, "What this connection may do has just changed. Ask again.");
  RETURN_IF_ERROR(live_.switches().checkAssistant(*caller));
  const std::optional<Response> over = calls == 0 ? std::nullopt : blockOn(charge(visit, calls));
  if (!over) return {};
  if (over->status != 429) return fail(Code::Unavailable, "The server cannot count calls now.");
  return fail(Code::RateLimited, "The limit is {} a minute, and an agent's calls count. Try later.",
              counted(then.settings().limits.calls_per_minute, "call"));
}

Async<Response> Guards::record(const Admitted& visit, std::string_view method,
                               std::optional<Code> refusal, Response response) {
  AuditRecord entry = recordOf(visit, refusal);
  entry.method = method;
  const Status recorded = co_await trail_.write(entry);
  if (!recorded) co_return unavailableResponse(recorded.error());
  co_return response;
}

Async<Response> Guards::refuse(AuditRecord record, std::string origin, Response response) {
  const Status recorded = co_await trail_.writeRefusal(std::move(record), std::move(origin));
  if (!recorded) co_return unavailableResponse(recorded.error());
  co_return response;
}

}  // namespace postern
