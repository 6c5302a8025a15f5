#include "identity/oauth/token_endpoint.h"

#include "base/crypto.h"
#include "identity/oauth/access_tokens.h"
#include "identity/oauth/protocol.h"

namespace postern {

Result<Response> answerTokenRequest(AuthContext& context, const Request& request,
                                    const Site& site) {
  ASSIGN_OR_RETURN(Fields parameters, readParameters(request));
  const std::string type = fieldValue(parameters, "grant_type");
  if (type.empty()) {
    return fail(kInvalidRequest, "Send grant_type in an application/x-www-form-urlencoded body.");
  }
  const auto exchange = type == "authorization_code"   ? exchangeCode
                        : type == "refresh_token"      ? exchangeRefreshToken
                        : type == "client_credentials" ? exchangeClientCredentials
                                                       : nullptr;
  if (exchange == nullptr) {
    return errorResponse(400, "unsupported_grant_type",
                         "Use a grant type that the server's metadata lists.");
  }
  ASSIGN_OR_RETURN(const auto client_request,
                   authenticateClient(context, request, std::move(parameters), site));
  RETURN_IF_ERROR(checkResources(client_request.parameters, site));
  ASSIGN_OR_RETURN(const Issue issue, exchange(client_request));

  const AccessToken token{.id = randomToken(16),
                          .subject = issue.subject,
                          .client = client_request.client.id,
                          .grant = issue.grant,
                          .scope = issue.scope,
                          .audience = site.audience(),
                          .epoch = site.epoch,
                          .expires_at = std::chrono::floor<std::chrono::seconds>(std::min(
                              client_request.now + kAccessTokenLifetime, issue.not_after))};
  ASSIGN_OR_RETURN(const auto signed_token,
                   signAccessToken(context, token, site, client_request.now));
  Json answer{{"access_token", signed_token},
              {"token_type", "Bearer"},
              {"expires_in", unixSeconds(token.expires_at) - unixSeconds(client_request.now)},
              {"scope", token.scope}};
  if (!issue.refresh_token.empty()) answer["refresh_token"] = issue.refresh_token;
  return jsonResponse(200, answer).add("Pragma", "no-cache");
}

}  // namespace postern
