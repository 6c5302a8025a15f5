#include "identity/oauth/consent.h"

#include "base/crypto.h"
#include "identity/accounts/keys.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/oauth/grants.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

constexpr std::string_view kConsentPurpose = "consent";
constexpr std::chrono::minutes kConsentLifetime{15};
constexpr std::chrono::minutes kCodeLifetime{5};
constexpr std::chrono::days kGrantLifetime{30};
constexpr size_t kLongestState = 2'048;
constexpr size_t kChallengeBytes = 32;

// RFC 9207: every answer names its issuer.
std::string answerTo(const ConsentRequest& request, Fields answer, const Site& site) {
  if (!request.state.empty()) answer.emplace_back("state", request.state);
  answer.emplace_back("iss", site.origin);
  return withParameters(request.redirect_uri, answer);
}

std::string refusalTo(const ConsentRequest& request, std::string_view error, std::string why,
                      const Site& site) {
  return answerTo(request, {{"error", std::string(error)}, {"error_description", std::move(why)}},
                  site);
}

// RFC 6749 section 3.1.2.3: a client with one redirect URI need not name it.
Result<std::string> chosenRedirect(const Client& client, const std::string& asked) {
  if (asked.empty() && client.redirect_uris.size() == 1) return client.redirect_uris.front();
  for (const std::string& registered : client.redirect_uris) {
    if (redirectMatches(registered, asked)) return asked;
  }
  return fail(kInvalidRedirectUri, "The redirect_uri is not one that this client registered.");
}

Status checkAuthorization(const Fields& parameters, const ConsentRequest& request,
                          const Site& site) {
  RETURN_IF_ERROR(checkNoRepeats(parameters));
  if (fieldValue(parameters, "response_type") != "code") {
    return fail(kInvalidRequest, "Send response_type=code.");
  }
  // RFC 7636 section 4.4.1. An absent method means plain.
  if (fieldValue(parameters, "code_challenge_method") != "S256" ||
      decodeBase64Url(request.code_challenge).value_or("").size() != kChallengeBytes) {
    return fail(kInvalidRequest, "Send a PKCE code_challenge, with code_challenge_method=S256.");
  }
  return checkResources(parameters, site);
}

std::string sealConsent(const AuthContext& context, const ConsentRequest& request,
                        const Site& site) {
  const Json fields{{"id", request.id},
                    {"client", request.client_id},
                    {"name", request.client_name},
                    {"kind", int(request.client_kind)},
                    {"tenant", request.client_tenant},
                    {"redirect", request.redirect_uri},
                    {"state", request.state},
                    {"challenge", request.code_challenge},
                    {"write", request.asks_to_write},
                    {"expires", unixMillis(request.expires_at)},
                    {"audience", site.audience()},
                    {"epoch", site.epoch}};
  return sealText(context.sealing_key, toJson(fields), kConsentPurpose);
}

Result<ConsentRequest> unsealConsent(const AuthContext& context, std::string_view handle,
                                     const Site& site) {
  const auto parsed =
      parseJson(unsealText(context.sealing_key, handle, kConsentPurpose).value_or(""));
  if (!parsed || !isOwnUrl(site, textMember(*parsed, "audience"), site.settings.mcp_path)) {
    return fail(kInvalidRequest, "This link is not a request to connect to this server.");
  }
  const Json& fields = *parsed;
  ConsentRequest request{.id = textMember(fields, "id"),
                         .client_id = textMember(fields, "client"),
                         .client_name = textMember(fields, "name"),
                         .client_kind = ClientKind(member(fields, "kind").get<int>()),
                         .client_tenant = textMember(fields, "tenant"),
                         .redirect_uri = textMember(fields, "redirect"),
                         .state = textMember(fields, "state"),
                         .code_challenge = textMember(fields, "challenge"),
                         .asks_to_write = member(fields, "write").get<bool>(),
                         .expires_at = fromUnixMillis(member(fields, "expires").get<int64_t>())};
  if (context.clock.now() >= request.expires_at) {
    return fail(kInvalidRequest, "This request has expired.");
  }
  if (member(fields, "epoch").get<int64_t>() != site.epoch) {
    return fail(kInvalidRequest, "The tools on offer have changed since this request was made.");
  }
  return request;
}

Failure answeredAlready() { return fail(kInvalidRequest, "This request was answered already."); }

}  // namespace

Result<AuthorizationStart> startAuthorization(AuthContext& context, std::string_view query,
                                              const Site& site) {
  const auto parameters = parseForm(query);
  if (!parameters) return fail(kInvalidRequest, "The address is malformed.");
  Fields addressing = *parameters;
  std::erase_if(addressing, [](const auto& field) {
    return field.first != "client_id" && field.first != "redirect_uri";
  });
  // RFC 6749 section 4.1.2.1: never redirect until the client and its redirect URI are verified.
  RETURN_IF_ERROR(checkNoRepeats(addressing));
  ASSIGN_OR_RETURN(const Client client,
                   findClient(context, fieldValue(addressing, "client_id"), site));
  ASSIGN_OR_RETURN(auto redirect_uri,
                   chosenRedirect(client, fieldValue(addressing, "redirect_uri")));

  const ConsentRequest request{.id = "consent " + randomToken(16),
                               .client_id = client.id,
                               .client_name = client.name,
                               .client_kind = client.kind,
                               .client_tenant = client.tenant,
                               .redirect_uri = std::move(redirect_uri),
                               .state = fieldValue(*parameters, "state"),
                               .code_challenge = fieldValue(*parameters, "code_challenge"),
                               .asks_to_write = asksToWrite(fieldValue(*parameters, "scope"), site),
                               .expires_at = context.clock.now() + kConsentLifetime};
  if (request.state.size() > kLongestState || !isUtf8(request.state)) {
    return fail(kInvalidRequest, "The state must be text of at most {} bytes.", kLongestState);
  }
  const std::string type = fieldValue(*parameters, "response_type");
  const Status valid = checkAuthorization(*parameters, request, site);
  if (valid) return AuthorizationStart{.handle = sealConsent(context, request, site)};
  // RFC 9700 section 4.11.2: anyone can register a site, and must not get an open redirect to it.
  if (client.kind != ClientKind::PreRegistered && !client.connected &&
      !isOnDevice(request.redirect_uri) && knownAssistant(request.redirect_uri).empty()) {
    return fail(valid.error());
  }
  const std::string_view error = !type.empty() && type != "code"
                                     ? "unsupported_response_type"
                                     : oauthErrorName(valid.error().code);
  return AuthorizationStart{.error_redirect =
                                refusalTo(request, error, valid.error().message, site)};
}

Result<ConsentRequest> openConsent(AuthContext& context, std::string_view handle,
                                   const Site& site) {
  ASSIGN_OR_RETURN(auto request, unsealConsent(context, handle, site));
  ASSIGN_OR_RETURN(const bool spent, context.store.read([&](Transaction& reading) {
    return isSpent(reading, request.id);
  }));
  if (spent) return answeredAlready();
  return request;
}

Result<std::string> decideConsent(AuthContext& context, std::string_view handle,
                                  const Session& session, Decision decision, const Site& site) {
  return context.store.write([&](Transaction& writing) -> Result<std::string> {
    const Time now = context.clock.now();
    ASSIGN_OR_RETURN(const auto request, unsealConsent(context, handle, site));
    // The person's key may have been replaced since the page found their session.
    ASSIGN_OR_RETURN(const auto person, findSession(writing, session.cookie, now));
    if (!person) return fail(Code::NotAllowed, "You are no longer signed in.");
    ASSIGN_OR_RETURN(const bool is_first, spendOnce(writing, request.id, request.expires_at));
    if (!is_first) return answeredAlready();

    const bool writes = request.asks_to_write && decision != Decision::AllowReading;
    const Grant grant{.id = randomToken(16),
                      .account = person->account,
                      .client = request.client_id,
                      .client_name = request.client_name,
                      .host = hostLabel(request.redirect_uri, request.client_id),
                      .redirect_uri = request.redirect_uri,
                      .scope = writes ? site.allScopes() : site.readScope(),
                      .audience = site.audience(),
                      .epoch = site.epoch,
                      .code_challenge = request.code_challenge,
                      .created_at = now,
                      .expires_at = now + kCodeLifetime,
                      .ends_at = person->signed_in_at + kGrantLifetime,
                      .write_withheld = request.asks_to_write && !writes};
    if (decision == Decision::Deny) {
      RETURN_IF_ERROR(auditGrant(writing, "denial", grant, site, now));
      return refusalTo(request, "access_denied", "The person declined.", site);
    }
    if (!request.admits(person->caller)) {
      return fail(Code::NotAllowed, "This client belongs to another organisation.");
    }
    RETURN_IF_ERROR(checkTenantHosts(writing, person->caller.tenant.id,
                                     {request.client_id, request.redirect_uri}, site,
                                     Code::NotAllowed));
    if (request.client_kind != ClientKind::Document) {
      RETURN_IF_ERROR(keepClient(writing, request.client_id, now));
    }
    const std::string code = newSecret(kCodePrefix);
    RETURN_IF_ERROR(addGrant(writing, grant, code));
    RETURN_IF_ERROR(auditGrant(writing, "consent", grant, site, now));
    return answerTo(request, {{"code", code}}, site);
  });
}

}  // namespace postern
