#include "base/crypto.h"
#include "identity/federation/claims.h"
#include "identity/federation/provider_api.h"
#include "identity/federation/redirect_sign_in.h"
#include "identity/oauth/redirects.h"
#include "identity/sessions/sessions.h"

namespace postern {
namespace {

// Returns the scope that the pages ask for. With an outside issuer it is the scope of an
// assistant's token, because only such a token is sure to hold the same claims.
std::string pagesScope(const Site& site, const Json& metadata) {
  const IdentityProvider& provider = site.provider();
  if (provider.match_by_id) {
    // Microsoft Entra ID gives `oid` only for this scope.
    const Json& offered = member(metadata, "scopes_supported");
    return offered.empty() || contains(offered, "profile") ? "openid profile" : "openid";
  }
  if (!provider.issuesTokens()) return "openid email";
  Strings scopes = provider.scopes.empty() ? Strings{site.readScope()} : provider.scopes;
  std::erase(scopes, "offline_access");
  if (!contains(scopes, "openid")) scopes.insert(scopes.begin(), "openid");
  return join(scopes, " ");
}

// Adds the pages' client credentials to a token request (RFC 6749 section 2.3.1). Basic is the
// default of OpenID Connect Discovery.
Status authenticatePages(const IdentityProvider& provider, const Json& metadata, Fields& form,
                         Fields& headers) {
  const auto secret = expandEnvironment(provider.client_secret);
  if (!secret) return providerDown(secret.error().message);
  const Json& methods = member(metadata, "token_endpoint_auth_methods_supported");
  if (!secret->empty() && (methods.empty() || contains(methods, "client_secret_basic"))) {
    const auto escaped = [](const std::string& text) { return encodeForm({{"", text}}).substr(1); };
    headers.emplace_back("Authorization",
                         "Basic " + base64(escaped(provider.client_id) + ":" + escaped(*secret)));
    return {};
  }
  form.emplace_back("client_id", provider.client_id);
  if (!secret->empty()) form.emplace_back("client_secret", *secret);
  return {};
}

Result<Json> redeemProviderCode(const Json& metadata, const RedirectSignIn& redirect,
                                const std::string& code, const Site& site) {
  Fields form{{"grant_type", "authorization_code"},
              {"code", code},
              {"redirect_uri", callbackAddress(site)},
              {"code_verifier", redirect.verifier}};
  if (site.provider().issuesTokens()) form.emplace_back("resource", site.audience());
  FetchOptions request{.method = "POST"};
  RETURN_IF_ERROR(authenticatePages(site.provider(), metadata, form, request.headers));
  request.body = encodeForm(form);
  ASSIGN_OR_RETURN(ProviderReply reply,
                   askProvider(site.provider(), textMember(metadata, "token_endpoint"), request));
  if (reply.status == 200) return std::move(reply.json);
  const std::string error = textMember(reply.json, "error");
  if (error == "invalid_grant") {
    return fail(Code::AuthInvalid, "That sign-in has expired, or was used already.");
  }
  return providerDown(
      fmt::format("Its token endpoint answered {} {}. Check client_id and client_secret.",
                  reply.status, inQuotes(error)));
}

// OpenID Connect Core section 5.4: in the code flow, the address may come from userinfo alone.
Result<Json> withEmailClaims(Json claims, const Json& metadata, const std::string& access_token,
                             const IdentityProvider& provider) {
  const std::string address = textMember(metadata, "userinfo_endpoint");
  if (provider.match_by_id || claims.contains("email_verified") || !verifiedEmail(claims).empty() ||
      address.empty())
    return claims;
  const FetchOptions request{.headers = {{"Authorization", "Bearer " + access_token}}};
  ASSIGN_OR_RETURN(const ProviderReply reply, askProvider(provider, address, request));
  // Section 5.3.2: userinfo must be about the ID token's subject.
  if (reply.status != 200 || member(reply.json, "sub") != member(claims, "sub")) {
    return providerDown(fmt::format("Its userinfo answered {} without this sub.", reply.status));
  }
  for (const char* name : {"email", "email_verified"}) claims[name] = member(reply.json, name);
  return claims;
}

}  // namespace

Result<std::string> oidcSignInAddress(AuthContext& context, const RedirectSignIn& redirect,
                                      const Site& site) {
  const IdentityProvider& provider = site.provider();
  ASSIGN_OR_RETURN(const Json metadata, context.provider.metadata(provider));
  const std::string endpoint = textMember(metadata, "authorization_endpoint");
  if (!parseUrl(endpoint).value_or(Url()).isProtected()) {
    return providerDown("Its metadata has no authorization_endpoint on HTTPS.");
  }
  Fields query{{"response_type", "code"},
               {"client_id", provider.client_id},
               {"redirect_uri", callbackAddress(site)},
               {"scope", pagesScope(site, metadata)},
               {"state", redirect.state},
               {"nonce", redirect.nonce},
               {"code_challenge", redirect.challenge()},
               {"code_challenge_method", "S256"}};
  if (provider.issuesTokens()) query.emplace_back("resource", site.audience());
  return withParameters(endpoint, query);
}

Result<std::string> finishOidcSignIn(AuthContext& context, const RedirectSignIn& redirect,
                                     const Fields& query, const Site& site) {
  const IdentityProvider& provider = site.provider();
  if (!constantTimeEquals(fieldValue(query, "state"), redirect.state)) {
    return fail(Code::AuthInvalid, "That answer belongs to another sign-in.");
  }
  const std::string code = fieldValue(query, "code");
  if (code.empty()) {
    return fail(Code::AuthInvalid, "{} did not sign you in: {}.", provider.name,
                inQuotes(fieldValue(query, "error")));
  }
  ASSIGN_OR_RETURN(const Json metadata, context.provider.metadata(provider));
  // RFC 9207 section 2.4: the answer must name the issuer that was asked.
  if ((hasField(query, "iss") ||
       member(metadata, "authorization_response_iss_parameter_supported") == true) &&
      fieldValue(query, "iss") != provider.issuer) {
    return fail(Code::AuthInvalid, "That answer is not from {}.", provider.name);
  }
  ASSIGN_OR_RETURN(const Json tokens, redeemProviderCode(metadata, redirect, code, site));
  ASSIGN_OR_RETURN(Json claims,
                   readIdToken(context, textMember(tokens, "id_token"), redirect.nonce, site));
  const std::string access_token = textMember(tokens, "access_token");
  if (provider.issuesTokens()) {
    ASSIGN_OR_RETURN(const OutsideToken token,
                     readAssistantToken(context, access_token, site, NetworkWait::Wait));
    return startOutsideSession(context, access_token, token, site);
  }
  ASSIGN_OR_RETURN(claims, withEmailClaims(std::move(claims), metadata, access_token, provider));
  return signInWithIdentity(context, claims, provider);
}

}  // namespace postern
