#include "base/crypto.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {
namespace {

constexpr std::string_view kAssertionType =
    "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
constexpr int64_t kClockSkewSeconds = 60;
constexpr int64_t kLongestAssertionSeconds = 3'600;

// Reads the client's id and secret from the body, or from HTTP Basic (RFC 6749 section 2.3.1).
Result<ClientSecret> presentedSecret(const Request& request, const Fields& parameters) {
  constexpr std::string_view kBasic = "Basic ";
  ClientSecret body{fieldValue(parameters, "client_id"), fieldValue(parameters, "client_secret")};
  const std::string_view header = request.header("Authorization");
  if (!equalsIgnoringCase(header.substr(0, kBasic.size()), kBasic)) return body;

  const std::string pair = decodeBase64(trim(header.substr(kBasic.size()))).value_or("");
  const size_t colon = pair.rfind(':');  // The id may be an unescaped URL, with colons of its own.
  const auto decoded =
      colon == std::string::npos
          ? std::nullopt
          : parseForm("id=" + pair.substr(0, colon) + "&secret=" + pair.substr(colon + 1));
  if (!decoded) return fail(kInvalidClient, "The Basic credentials are malformed.");
  ClientSecret basic{fieldValue(*decoded, "id"), fieldValue(*decoded, "secret")};
  if ((!body.client_id.empty() && body.client_id != basic.client_id) ||
      (!body.client_secret.empty() && body.client_secret != basic.client_secret)) {
    return fail(kInvalidClient, "The header and the body give different credentials.");
  }
  return basic;
}

bool isAddressedHere(const Jwt& assertion, const Site& site) {
  const auto is_ours = [&](const Json& audience) {
    if (!audience.is_string()) return false;
    const auto& text = audience.get_ref<const std::string&>();
    return isOwnUrl(site, text) || isOwnUrl(site, text, "/") ||
           isOwnUrl(site, text, "/oauth/token") || isOwnUrl(site, text, "/oauth/revoke");
  };
  const Json& audience = member(assertion.claims, "aud");
  return audience.is_array() ? std::any_of(audience.begin(), audience.end(), is_ours)
                             : is_ours(audience);
}

Result<bool> isSignedByClient(const ClientRequest& client_request, const Jwt& assertion) {
  const Client& client = client_request.client;
  if (client.jwks_uri.empty()) return verifiedByKeySet(assertion, client.jwks);
  for (const bool wants_newer : {false, true}) {  // The client may have rotated its keys.
    ASSIGN_OR_RETURN(const Json keys, client_request.context.documents.get(
                                          {client.jwks_uri, client.connected, wants_newer},
                                          client_request.site.settings.auth));
    if (verifiedByKeySet(assertion, keys)) return true;
  }
  return false;
}

// Verifies a client's signed assertion (RFC 7523 section 3).
Status acceptAssertion(ClientRequest& client_request, const Jwt& assertion) {
  const std::string& id = client_request.client.id;
  if (textMember(assertion.claims, "iss") != id || textMember(assertion.claims, "sub") != id) {
    return fail(kInvalidClient, "The assertion's iss and sub must both be the client_id.");
  }
  if (!isAddressedHere(assertion, client_request.site)) {
    return fail(kInvalidClient, "The assertion's aud must be {}.", client_request.site.origin);
  }
  const int64_t now = unixSeconds(client_request.now);
  const int64_t expiry = assertion.seconds("exp").value_or(0);
  if (expiry <= now || expiry > now + kLongestAssertionSeconds + kClockSkewSeconds ||
      assertion.seconds("nbf").value_or(0) > now + kClockSkewSeconds) {
    return fail(kInvalidClient, "The assertion must be valid now, and expire within an hour.");
  }
  const std::string token_id = textMember(assertion.claims, "jti");
  if (token_id.empty()) return fail(kInvalidClient, "The assertion needs a jti.");
  ASSIGN_OR_RETURN(const bool is_signed, isSignedByClient(client_request, assertion));
  if (!is_signed) return fail(kInvalidClient, "No key of this client signed the assertion.");
  client_request.assertion_id = fmt::format("assertion {} {}", id, token_id);
  client_request.assertion_expires_at = fromUnixMillis(expiry * 1000);
  return {};
}

}  // namespace

Result<std::string> ClientRequest::required(std::string_view name) const {
  std::string value = fieldValue(parameters, name);
  if (value.empty()) return fail(kInvalidRequest, "The parameter {} is missing.", name);
  return value;
}

Status ClientRequest::spendAssertion(Transaction& writing) const {
  if (assertion_id.empty()) return {};
  ASSIGN_OR_RETURN(const bool is_first, spendOnce(writing, assertion_id, assertion_expires_at));
  if (!is_first) return fail(kInvalidClient, "The assertion was used before. Sign a new one.");
  return {};
}

Result<ClientRequest> authenticateClient(AuthContext& context, const Request& request,
                                         Fields parameters, const Site& site) {
  ASSIGN_OR_RETURN(ClientSecret presented, presentedSecret(request, parameters));
  std::optional<Jwt> assertion;
  if (const std::string text = fieldValue(parameters, "client_assertion"); !text.empty()) {
    assertion = parseJwt(text);
    if (!assertion || fieldValue(parameters, "client_assertion_type") != kAssertionType ||
        !presented.client_secret.empty()) {
      return fail(kInvalidClient, "Send one JWT, with client_assertion_type {}, and no secret.",
                  kAssertionType);
    }
    // RFC 7521 section 4.2: the assertion alone may name the client.
    if (presented.client_id.empty()) presented.client_id = textMember(assertion->claims, "sub");
  }
  ASSIGN_OR_RETURN(Client client, findClient(context, presented.client_id, site));
  ClientRequest client_request{context, site, context.clock.now(), std::move(parameters),
                               std::move(client)};
  if (assertion) {
    RETURN_IF_ERROR(acceptAssertion(client_request, *assertion));
  } else if (!client_request.client.is_public &&
             !matchesHash(presented.client_secret, client_request.client.secret_hash)) {
    return fail(kInvalidClient, "The client's secret or assertion is missing or wrong.");
  }
  return client_request;
}

}  // namespace postern
