#include "identity/oauth/authority.h"

#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/federation/outside_connections.h"
#include "identity/oauth/access_tokens.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {
namespace {

Result<std::optional<Caller>> bearerOf(AuthContext& context, std::string_view bearer,
                                       const Site& site, NetworkWait network_wait) {
  if (bearer.starts_with(kApiKeyPrefix) && site.settings.auth.api_keys) {
    return context.store.read([&](Transaction& reading) -> Result<std::optional<Caller>> {
      ASSIGN_OR_RETURN(auto caller, activeApiKey(reading, bearer));
      if (!caller) return std::nullopt;
      RETURN_IF_ERROR(checkServiceHosts(reading, *caller, site));
      caller->auth = "api-key";
      caller->scope = site.readScope();
      caller->audience = site.audience();
      return caller;
    });
  }
  if (site.provider().issuesTokens()) {
    ASSIGN_OR_RETURN(Caller caller, admitOutsideToken(context, bearer, site, network_wait));
    return caller;
  }
  ASSIGN_OR_RETURN(const auto token, readAccessToken(context, bearer, site));
  if (!token) return std::nullopt;
  return context.store.read([&](Transaction& reading) {
    return activeToken(reading, *token, site, context.clock.now());
  });
}

// These routes ignore cookies, so scripts of any origin may call them.
Response serveCrossOrigin(const Request& request, const std::string& method,
                          const std::function<Result<Response>()>& answer) {
  if (request.method == "OPTIONS") return preflightResponse(request, method + ", OPTIONS");
  Response response;
  if (request.method != method) {
    response = errorResponse(405, "invalid_request", "Use " + method + ".");
    response.add("Allow", method + ", OPTIONS");
  } else if (auto answered = answer()) {
    response = std::move(*answered);
  } else {
    response = oauthErrorResponse(answered.error());
  }
  response.is_cross_origin = true;
  return response;
}

}  // namespace

Result<std::unique_ptr<Authority>> Authority::open(Store& store, const Clock& clock) {
  ASSIGN_OR_RETURN(auto sealing_key, secretKey(store, "oauth sealing"));
  auto authority = std::make_unique<Authority>(store, clock, std::move(sealing_key));
  RETURN_IF_ERROR(authority->context_.signing_key.current());
  return authority;
}

Result<Caller> Authority::verify(std::string_view bearer, const Site& site,
                                 NetworkWait network_wait) {
  auto caller = bearerOf(context_, bearer, site, network_wait);
  if (!caller) {
    const Error& error = caller.error();
    if (contains(std::array{Code::AuthInvalid, Code::NotAllowed, kBusy}, error.code)) {
      return fail(error);
    }
    return fail({Code::Unavailable,
                 "The server cannot check credentials just now. " + error.message, error.detail});
  }
  if (*caller) return std::move(**caller);
  if (bearer.starts_with(kAccessKeyPrefix)) {
    return fail(Code::AuthInvalid,
                "An access key is for the sign-in page, and is not a bearer token. Connect with "
                "OAuth, or use an API key.");
  }
  return fail(Code::AuthInvalid,
              "The credential is not valid here, has expired or was ended. Refresh it, or connect "
              "again.");
}

std::optional<Response> Authority::handle(const Request& request, const Site& site) {
  const std::string& path = request.path;
  if (path == "/oauth/token" || path == "/oauth/revoke" || path == "/oauth/register") {
    return serveCrossOrigin(request, "POST", [&]() -> Result<Response> {
      if (site.provider().issuesTokens())
        return errorResponse(404, "not_found",
                             "The authorization server is " + site.provider().issuer);
      if (path == "/oauth/token") return answerTokenRequest(context_, request, site);
      if (path == "/oauth/revoke") return answerRevocation(context_, request, site);
      return registerClient(context_, request);
    });
  }
  if (!path.starts_with("/.well-known/")) return {};
  return serveCrossOrigin(request, "GET", [&]() -> Result<Response> {
    ASSIGN_OR_RETURN(const auto document, discoveryDocument(context_, path, site));
    if (document) return jsonResponse(200, *document);
    return errorResponse(404, "not_found", "Start at /.well-known/oauth-protected-resource.");
  });
}

Status Authority::prune(Time trusted) {
  // A request that read the time just before a value expired must still find it spent.
  const Time before = std::min(context_.clock.now(), trusted) - std::chrono::minutes(1);
  return context_.store.transact(Access::WriteBuffered, [&](Transaction& writing) -> Status {
    RETURN_IF_ERROR(writing.excludeOtherWriters());
    for (const std::string_view table : {"grants", "clients", "sessions", "outside_sessions",
                                         "spent_values", "revoked_tokens", "admin_passes"}) {
      RETURN_IF_ERROR(
          writing.execute(fmt::format("DELETE FROM {} WHERE expires_at <= $1", table), {before}));
    }
    return {};
  });
}

}  // namespace postern
