#include "auth/access_tokens.h"

#include "auth/grants.h"
#include "auth/protocol.h"
#include "auth/standing.h"
#include "auth/tenant_hosts.h"

namespace postern {
namespace {

constexpr const char* kAccessTokenType = "at+jwt";

Result<std::optional<Caller>> tokenHolder(Transaction& reading, const AccessToken& token,
                                          const Site& site, Time now) {
  if (!token.grant.empty()) {
    ASSIGN_OR_RETURN(const auto grant, findGrant(reading, token.grant));
    if (!grant) return std::nullopt;
    return standingGrant(reading, *grant, site, now, Code::AuthInvalid);
  }
  ASSIGN_OR_RETURN(const auto revoked,
                   reading.queryOne("SELECT 1 FROM revoked_tokens WHERE id = $1", {token.id}));
  if (revoked || !site.settings.auth.client_credentials) return std::nullopt;
  ASSIGN_OR_RETURN(auto caller, standingClient(reading, token.client));
  if (caller) RETURN_IF_ERROR(checkServiceHosts(reading, *caller, site));
  return caller;
}

}  // namespace

Result<std::string> signAccessToken(const AuthContext& context, const AccessToken& token,
                                    const Site& site, Time now) {
  Json claims{{"iss", site.origin},      {"aud", token.audience},
              {"sub", token.subject},    {"client_id", token.client},
              {"scope", token.scope},    {"jti", token.id},
              {"iat", unixSeconds(now)}, {"exp", unixSeconds(token.expires_at)},
              {"epoch", token.epoch}};
  if (!token.grant.empty()) claims["sid"] = token.grant;
  return context.signing_key.sign(kAccessTokenType, claims);
}

std::optional<AccessToken> readAccessToken(const AuthContext& context, std::string_view text,
                                           const Site& site) {
  // RFC 9068 section 4: type, signature, issuer, audience, expiry.
  const auto jwt = parseJwt(text);
  if (!jwt || textMember(jwt->header, "typ") != kAccessTokenType ||
      textMember(jwt->header, "alg") != "RS256" || !context.signing_key.verifies(*jwt)) {
    return {};
  }
  const Json& claims = jwt->claims;
  if (!member(claims, "epoch").is_number_integer()) return {};
  AccessToken token{.id = textMember(claims, "jti"),
                    .subject = textMember(claims, "sub"),
                    .client = textMember(claims, "client_id"),
                    .grant = textMember(claims, "sid"),
                    .scope = textMember(claims, "scope"),
                    .audience = textMember(claims, "aud"),
                    .epoch = member(claims, "epoch").get<int64_t>(),
                    .expires_at = fromUnixMillis(jwt->seconds("exp").value_or(0) * 1000)};
  if (!isOwnUrl(site, textMember(claims, "iss")) ||
      !isOwnUrl(site, token.audience, site.settings.mcp_path) ||
      context.clock.now() >= token.expires_at) {
    return {};
  }
  return token;
}

Result<std::optional<Caller>> standingToken(Transaction& reading, const AccessToken& token,
                                            const Site& site, Time now) {
  if (token.epoch != site.epoch) return std::nullopt;
  ASSIGN_OR_RETURN(auto caller, tokenHolder(reading, token, site, now));
  if (caller) {
    caller->auth = "oauth";
    caller->scope = token.scope;
    caller->audience = token.audience;
    caller->expires_at = token.expires_at;
  }
  return caller;
}

}  // namespace postern
