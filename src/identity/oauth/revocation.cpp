// Token revocation (RFC 7009). Either kind of token ends its whole grant.

#include "audit/chain.h"
#include "identity/oauth/access_tokens.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {
namespace {

// Section 2.1: a client revokes only what was issued to it.
Status checkRevoker(const ClientRequest& client_request, const std::string& holder) {
  if (holder == client_request.client.id) return {};
  return fail(kInvalidGrant, "The token was issued to another client.");
}

Status revokeGrant(Transaction& writing, const ClientRequest& client_request,
                   const std::string& id) {
  ASSIGN_OR_RETURN(const auto grant, findGrant(writing, id));
  if (!grant) return {};
  RETURN_IF_ERROR(checkRevoker(client_request, grant->client));
  RETURN_IF_ERROR(client_request.spendAssertion(writing));
  return endGrant(writing, "revocation", *grant, client_request.site, client_request.now);
}

Status revokeClientToken(Transaction& writing, const ClientRequest& client_request,
                         const AccessToken& token) {
  RETURN_IF_ERROR(checkRevoker(client_request, token.client));
  ASSIGN_OR_RETURN(const int64_t added,
                   writing.execute("INSERT INTO revoked_tokens (id, expires_at) VALUES ($1, $2) "
                                   "ON CONFLICT DO NOTHING",
                                   {token.id, token.expires_at}));
  if (added == 0) return {};
  return appendAudit(writing, AuditRecord{.event = "revocation",
                                          .time = client_request.now,
                                          .tenant = client_request.client.tenant,
                                          .auth = "oauth",
                                          .client = token.client,
                                          .scope = token.scope,
                                          .audience = token.audience,
                                          .surface = client_request.site.surface});
}

}  // namespace

Result<Response> answerRevocation(AuthContext& context, const Request& request, const Site& site) {
  ASSIGN_OR_RETURN(Fields parameters, readParameters(request));
  ASSIGN_OR_RETURN(const auto client_request,
                   authenticateClient(context, request, std::move(parameters), site));
  ASSIGN_OR_RETURN(const auto text, client_request.required("token"));
  ASSIGN_OR_RETURN(const auto access, readAccessToken(context, text, site));
  const std::string grant =
      access ? access->grant : grantOfRefreshToken(context, text).value_or("");
  if (access || !grant.empty()) {
    RETURN_IF_ERROR(context.store.write([&](Transaction& writing) {
      return grant.empty() ? revokeClientToken(writing, client_request, *access)
                           : revokeGrant(writing, client_request, grant);
    }));
  }
  // Section 2.2: a token that is invalid already is no error.
  return jsonResponse(200, Json::object());
}

}  // namespace postern
