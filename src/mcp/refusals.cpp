#include "mcp/refusals.h"

#include "base/log.h"

namespace postern {
namespace {

// Follows RFC 6750 section 3 and RFC 9728 section 5.1. If no credential came, no error is named.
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

Response tryAgainShortly(std::string_view message) {
  return errorResponse(503, "temporarily_unavailable", message).add("Retry-After", "5");
}

}  // namespace

Result<std::string_view> bearerTokenOf(const Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  const auto is_authorization = [](const auto& field) {
    return equalsIgnoringCase(field.first, "Authorization");
  };
  if (std::ranges::count_if(request.headers, is_authorization) > 1)
    return fail(Code::AuthInvalid, "Send one Authorization header.");
  const std::string_view header = request.header("Authorization");
  if (!equalsIgnoringCase(header.substr(0, kScheme.size()), kScheme))
    return fail(Code::AuthMissing, "Sign in with OAuth, or send an API key as a bearer token.");
  return trim(header.substr(kScheme.size()));
}

Response refusalResponse(const Refusal& refusal, const Site& site, std::string_view resource_path) {
  const Error& error = refusal.error;
  if (refusal.retry_after.count() > 0) {
    return errorResponse(429, "rate_limited", error.message)
        .add("Retry-After", std::to_string(refusal.retry_after.count()));
  }
  switch (error.code) {
    case Code::AuthMissing:
    case Code::AuthInvalid:
    case Code::NotAllowed:
      return challenge(error, site, resource_path);
    case Code::BadOrigin:
      return errorResponse(403, "forbidden", error.message);
    case Code::Disabled:
      return errorResponse(403, "disabled", error.message);
    case Code::NotRecorded:
      return unavailableResponse(error);
    default:
      // An issuer's outage has no detail: it is logged for each fetch, and not for each request.
      if (!error.detail.empty()) logFault("refusing a request", error);
      return tryAgainShortly(error.message);
  }
}

std::optional<Response> writeScopeChallenge(const Site& site, const Caller& caller) {
  // Supabase offers no scope for writing, and another issuer may be set up without one.
  const bool is_on_offer = !site.provider().isSupabase() &&
                           site.advertisedScopes().find(site.writeScope()) != std::string::npos;
  if (!is_on_offer || !caller.user || caller.write_withheld) return {};
  const Error error{Code::NotAllowed,
                    fmt::format("This tool needs the scope {}. Connect again, and allow changes.",
                                site.writeScope())};
  return challenge(error, site, site.settings.mcp_path);
}

Response unavailableResponse(const Error& error) {
  if (error.code != Code::NotRecorded) logFault("refusing a request", error);
  return tryAgainShortly("The server cannot answer now. Try again shortly.");
}

}  // namespace postern
