#include "identity/federation/provider_tokens.h"

#include "base/crypto.h"
#include "identity/accounts/accounts.h"
#include "identity/federation/outside_people.h"
#include "identity/oauth/protocol.h"

namespace postern {
namespace {

constexpr int64_t kProviderSkewSeconds = 60;
constexpr size_t kLongestOutsideId = 1'000;

// Reads a claim that may be one text or a list of texts.
Strings textsOfClaim(const Json& claims, std::string_view name) {
  Strings texts;
  if (member(claims, name).is_object()) return texts;
  for (const Json& item : member(claims, name)) {
    if (item.is_string()) texts.push_back(item.get<std::string>());
  }
  return texts;
}

std::string firstTextClaim(const Json& claims, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (std::string text = textMember(claims, name); !text.empty()) return text;
  }
  return {};
}

// Makes the checks that every token must pass, except that of its signature. That one comes last,
// because it may need a fetch.
Result<Jwt> parseProviderToken(std::string_view text, const IdentityProvider& provider, Time now) {
  if (text.size() > kLongestJwt) {
    return fail(Code::AuthInvalid,
                "The token has {} bytes, and the limit is {} (16 KB). Have the issuer put fewer "
                "claims or groups in it.",
                text.size(), kLongestJwt);
  }
  auto jwt = parseJwt(text);
  if (!jwt || textMember(jwt->claims, "iss") != provider.issuer) {
    return fail(Code::AuthInvalid, "The token is not a JWT of {}.", provider.issuer);
  }
  if (!contains(signatureAlgorithms(), textMember(jwt->header, "alg"))) {
    return fail(Code::AuthInvalid, "The token's algorithm is not one of {}.",
                join(signatureAlgorithms(), ", "));
  }
  const int64_t second = unixSeconds(now);
  if (second >= jwt->seconds("exp").value_or(0)) {
    return fail(Code::AuthInvalid, "The token has expired. Refresh it.");
  }
  for (const char* start : {"nbf", "iat"}) {
    if (jwt->claims.contains(start) &&
        jwt->seconds(start).value_or(INT64_MAX) > second + kProviderSkewSeconds) {
      return fail(Code::AuthInvalid, "The token is not valid yet.");
    }
  }
  const std::string subject = textMember(jwt->claims, "sub");
  if (subject.empty() || !checkLabel("", subject)) {
    return fail(Code::AuthInvalid, "The token names no person in its sub.");
  }
  return std::move(*jwt);
}

Status checkProviderSignature(AuthContext& context, const Jwt& jwt, const Site& site,
                              NetworkWait network_wait) {
  ASSIGN_OR_RETURN(const bool is_signed,
                   context.provider.hasSigned(site.provider(), jwt, network_wait));
  if (!is_signed) return fail(Code::AuthInvalid, "No key of the issuer signed the token.");
  return {};
}

Status checkOutsideAudience(const Jwt& jwt, const Site& site) {
  const std::string& fixed = site.provider().audience;
  for (const std::string& audience : textsOfClaim(jwt.claims, "aud")) {
    if (fixed.empty() ? isOwnUrl(site, audience, site.settings.mcp_path) ||
                            isOwnUrl(site, audience, site.settings.mcp_path + "/") ||
                            isOwnUrl(site, audience, "/sse")
                      : audience == fixed) {
      return {};
    }
  }
  return fail(Code::AuthInvalid, "The token's aud is not {}.",
              fixed.empty() ? site.audience() : fixed);
}

// RFC 9068 gives access tokens a type, but many issuers leave it out. An access token then differs
// from an ID token by having a scope, and none of the claims that only ID tokens have.
bool isAccessToken(const Jwt& jwt, const std::string& client) {
  const std::string type = lowerAscii(textMember(jwt.header, "typ"));
  if (type == "at+jwt" || type == "application/at+jwt") return true;
  const Json& claims = jwt.claims;
  return (type.empty() || type == "jwt") && (claims.contains("scope") || claims.contains("scp")) &&
         !claims.contains("at_hash") && !claims.contains("c_hash") &&
         !equalsIgnoringCase(firstTextClaim(claims, {"token_use", "typ"}), "id") &&
         !contains(textsOfClaim(claims, "aud"), client);
}

// Recognises a token of the client credentials grant, by RFC 9068 section 2.2 and by the claims
// that Auth0, Microsoft Entra and Keycloak set.
bool isClientsOwnToken(const Json& claims, const std::string& client) {
  return textMember(claims, "sub") == client || textMember(claims, "sub") == client + "@clients" ||
         textMember(claims, "gty") == "client-credentials" ||
         textMember(claims, "idtyp") == "app" ||
         equalsIgnoringCase(textMember(claims, "preferred_username"), "service-account-" + client);
}

Status checkSupabasePerson(const Json& claims) {
  const Json& anonymous = member(claims, "is_anonymous");
  if (textMember(claims, "role") != "authenticated" || textMember(claims, "session_id").empty() ||
      (!anonymous.is_null() && anonymous != false)) {
    return fail(Code::AuthInvalid, "The token is not that of a signed-in person with an account.");
  }
  return {};
}

// After a second factor is verified, Supabase gives an OAuth session a token with no client_id. The
// token keeps its scope and its sign-in method, so those count too. The migration's callers.sql
// looks for the same claims.
bool hasMarkOfOAuthSession(const Json& claims) {
  if (!member(claims, "client_id").is_null()) return true;
  const Json& scope = member(claims, "scope");
  if (scope.is_string() ? !textMember(claims, "scope").empty() : !scope.is_null()) return true;
  const Json& steps = member(claims, "amr");
  return std::any_of(steps.begin(), steps.end(), [](const Json& step) {
    const std::string method =
        step.is_string() ? step.get<std::string>() : textMember(step, "method");
    return method.starts_with("oauth_provider/");
  });
}

// A Supabase hook can remove those claims, but it cannot change the session's id.
Result<bool> hasConnectedAsAssistant(Store& store, const OutsideToken& token, const Site& site) {
  ASSIGN_OR_RETURN(const OutsidePerson person, outsidePersonOf(token.claims, site.provider()));
  ASSIGN_OR_RETURN(
      const auto connection,
      store.readOne(
          "SELECT 1 FROM outside_connections WHERE account = $1 AND session_id = $2 LIMIT 1",
          {person.account, token.session}));
  return connection.has_value();
}

OutsideToken describeOutsideToken(const Jwt& jwt, Time now) {
  int64_t granted = jwt.seconds("iat").value_or(unixSeconds(now));
  // Supabase dates each step that opened the session, and a refresh keeps those dates.
  for (const Json& step : member(jwt.claims, "amr")) {
    granted = std::min(granted, Jwt{.claims = step}.seconds("timestamp").value_or(granted));
  }
  const int64_t signed_in = std::min(granted, jwt.seconds("auth_time").value_or(granted));
  return {.claims = jwt.claims,
          .session = firstTextClaim(jwt.claims, {"session_id", "sid"}),
          .expires_at = fromUnixMillis(jwt.seconds("exp").value_or(0) * 1000),
          .granted_by = fromUnixMillis(granted * 1000),
          .signed_in_by = fromUnixMillis(signed_in * 1000)};
}

Result<std::string> clientOfToken(const Jwt& jwt, const IdentityProvider& provider) {
  if (provider.isSupabase()) {
    RETURN_IF_ERROR(checkSupabasePerson(jwt.claims));
    std::string client = textMember(jwt.claims, "client_id");
    if (!client.empty()) return client;
    return fail(Code::AuthInvalid, "The token has no client_id, so {}",
                hasMarkOfOAuthSession(jwt.claims) ? "its connection is unknown. Refresh it."
                                                  : "it is the app's own. Connect with OAuth.");
  }
  std::string client = firstTextClaim(jwt.claims, {"client_id", "azp", "cid", "appid"});
  if (client.empty() || !isAccessToken(jwt, client)) {
    return fail(Code::AuthInvalid, "The token is not an access token that names its client.");
  }
  if (isClientsOwnToken(jwt.claims, client)) {
    return fail(Code::AuthInvalid, "The token is a client's own. Use an API key for that.");
  }
  return client;
}

}  // namespace

Result<OutsideToken> readAssistantToken(AuthContext& context, std::string_view text,
                                        const Site& site, NetworkWait network_wait) {
  const IdentityProvider& provider = site.provider();
  const Time now = context.clock.now();
  ASSIGN_OR_RETURN(const Jwt jwt, parseProviderToken(text, provider, now));
  RETURN_IF_ERROR(checkOutsideAudience(jwt, site));
  OutsideToken token = describeOutsideToken(jwt, now);
  ASSIGN_OR_RETURN(token.client, clientOfToken(jwt, provider));
  for (const std::string& id : {token.client, token.session}) {
    if (id.size() > kLongestOutsideId || contains(id, '\0')) {
      return fail(Code::AuthInvalid, "The token's client or session is malformed.");
    }
  }
  // RFC 9449 section 7.2: such a token needs a proof of possession, which Postern does not check.
  if (jwt.claims.contains("cnf")) return fail(Code::AuthInvalid, "Send a plain bearer token.");
  RETURN_IF_ERROR(checkProviderSignature(context, jwt, site, network_wait));

  const Strings scopes = split(
      join(textsOfClaim(jwt.claims, jwt.claims.contains("scope") ? "scope" : "scp"), " "), ' ');
  token.writes = !provider.isSupabase() && contains(scopes, site.writeScope());
  if (provider.scopes.empty() && !contains(scopes, site.readScope())) {
    return fail(Code::NotAllowed, "The token lacks the scope {}.", site.readScope());
  }
  return token;
}

Result<OutsideToken> readFirstPartyToken(AuthContext& context, std::string_view text,
                                         const Site& site) {
  const Time now = context.clock.now();
  ASSIGN_OR_RETURN(const Jwt jwt, parseProviderToken(text, site.provider(), now));
  // A hook that gives assistants another audience usually leaves the person's own as it was.
  if (!contains(textsOfClaim(jwt.claims, "aud"), kSupabaseAudience))
    RETURN_IF_ERROR(checkOutsideAudience(jwt, site));
  RETURN_IF_ERROR(checkSupabasePerson(jwt.claims));
  RETURN_IF_ERROR(checkProviderSignature(context, jwt, site, NetworkWait::Wait));
  OutsideToken token = describeOutsideToken(jwt, now);
  ASSIGN_OR_RETURN(const bool has_connected, hasConnectedAsAssistant(context.store, token, site));
  if (!site.provider().isSupabase() || hasMarkOfOAuthSession(jwt.claims) || has_connected) {
    return fail(Code::AuthInvalid, "The token is an assistant's.");
  }
  return token;
}

// The checks are those of OpenID Connect Core section 3.1.3.7.
Result<Json> readIdToken(AuthContext& context, std::string_view text, const std::string& nonce,
                         const Site& site) {
  const std::string& client = site.provider().client_id;
  ASSIGN_OR_RETURN(Jwt jwt, parseProviderToken(text, site.provider(), context.clock.now()));
  const Strings audiences = textsOfClaim(jwt.claims, "aud");
  const bool needs_azp = audiences.size() > 1 || jwt.claims.contains("azp");
  if (!contains(audiences, client) || (needs_azp && textMember(jwt.claims, "azp") != client)) {
    return fail(Code::AuthInvalid, "The ID token was issued to another client.");
  }
  if (!constantTimeEquals(textMember(jwt.claims, "nonce"), nonce)) {
    return fail(Code::AuthInvalid, "The ID token belongs to another sign-in.");
  }
  RETURN_IF_ERROR(checkProviderSignature(context, jwt, site, NetworkWait::Wait));
  return std::move(jwt.claims);
}

}  // namespace postern
