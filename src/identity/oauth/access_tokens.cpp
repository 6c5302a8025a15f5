#include "identity/oauth/access_tokens.h"

#include "identity/accounts/accounts.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/oauth/grants.h"
#include "identity/oauth/protocol.h"

namespace postern {
namespace {

constexpr const char* kAccessTokenType = "at+jwt";

std::string everyTokenOf(const std::string& client) { return "client " + client; }

Result<std::optional<Caller>> tokenHolder(Transaction& reading, const AccessToken& token,
                                          const Site& site, Time now) {
  if (!token.grant.empty()) {
    ASSIGN_OR_RETURN(const auto grant, findGrant(reading, token.grant));
    if (!grant) return std::nullopt;
    return activeGrant(reading, *grant, site, now, Code::AuthInvalid);
  }
  ASSIGN_OR_RETURN(
      const auto revoked,
      reading.queryOne(
          "SELECT 1 FROM revoked_tokens WHERE id = $1 OR (id = $2 AND expires_at >= $3)",
          {token.id, everyTokenOf(token.client), token.issued_at + kAccessTokenLifetime}));
  if (revoked || !site.settings.auth.client_credentials) return std::nullopt;
  ASSIGN_OR_RETURN(auto caller, activeClient(reading, token.client));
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
  if (token.grant.empty()) claims["iat_ms"] = unixMillis(now);
  ASSIGN_OR_RETURN(const JsonWebKey key, context.signing_key.current());
  return key.sign(kAccessTokenType, claims);
}

Result<std::optional<AccessToken>> readAccessToken(const AuthContext& context,
                                                   std::string_view text, const Site& site) {
  // RFC 9068 section 4: type, signature, issuer, audience, expiry.
  const auto jwt = parseJwt(text);
  if (!jwt || textMember(jwt->header, "typ") != kAccessTokenType ||
      textMember(jwt->header, "alg") != "RS256") {
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(const JsonWebKey key, context.signing_key.current());
  if (!key.verifies(*jwt)) return std::nullopt;
  const Json& claims = jwt->claims;
  if (!member(claims, "epoch").is_number_integer()) return std::nullopt;
  AccessToken token{.id = textMember(claims, "jti"),
                    .subject = textMember(claims, "sub"),
                    .client = textMember(claims, "client_id"),
                    .grant = textMember(claims, "sid"),
                    .scope = textMember(claims, "scope"),
                    .audience = textMember(claims, "aud"),
                    .epoch = member(claims, "epoch").get<int64_t>(),
                    .expires_at = fromUnixMillis(jwt->seconds("exp").value_or(0) * 1000)};
  if (const Json& issued = member(claims, "iat_ms"); issued.is_number_integer())
    token.issued_at = fromUnixMillis(issued.get<int64_t>());
  if (!isOwnUrl(site, textMember(claims, "iss")) ||
      !isOwnUrl(site, token.audience, site.settings.mcp_path) ||
      context.clock.now() >= token.expires_at) {
    return std::nullopt;
  }
  return token;
}

Status revokeClientTokens(Transaction& writing, const std::string& client, Time now) {
  const std::string id = everyTokenOf(client);
  RETURN_IF_ERROR(writing.execute("DELETE FROM revoked_tokens WHERE id = $1", {id}));
  return writing.enqueue("INSERT INTO revoked_tokens VALUES ($1, $2)",
                         {id, now + kAccessTokenLifetime});
}

Result<std::optional<Caller>> activeToken(Transaction& reading, const AccessToken& token,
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
