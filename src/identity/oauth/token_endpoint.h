#pragma once

#include <optional>
#include <string>

#include "identity/oauth/clients.h"
#include "identity/oauth/grants.h"

namespace postern {

/// A POST to the token or revocation endpoint from an authenticated client.
struct ClientRequest {
  AuthContext& context;
  const Site& site;
  Time now;
  Fields parameters;
  Client client;
  std::string assertion_id;  ///< Set if the proof was a signed assertion.
  Time assertion_expires_at;

  /// Returns a parameter, or fails if it is missing.
  Result<std::string> required(std::string_view name) const;

  /// Uses up the assertion, if there was one. Call it in the transaction that acts on the request:
  /// anyone can sign assertions for a client of their own, and refused requests must store nothing.
  Status spendAssertion(Transaction& writing) const;
};

/// Authenticates the client by a secret in the Authorization header or the body, or by a signed
/// assertion. A public client needs only its id.
Result<ClientRequest> authenticateClient(AuthContext& context, const Request& request,
                                         Fields parameters, const Site& site);

/// The tokens that a grant type has decided to issue. The access token is signed after that
/// decision has committed.
struct Issue {
  std::string subject;
  std::string scope;
  std::string grant;          ///< Empty for client credentials.
  std::string refresh_token;  ///< Empty for client credentials.
  Time not_after = Time::max();
};

// Each grant type has a file of its own, grant_NAME.cpp.
Result<Issue> exchangeCode(const ClientRequest& client_request);
Result<Issue> exchangeRefreshToken(const ClientRequest& client_request);
Result<Issue> exchangeClientCredentials(const ClientRequest& client_request);

/// Extends a grant and gives it a new refresh token. It fails as kInvalidGrant if the grant has
/// ended.
Result<Issue> renewGrant(Transaction& writing, const ClientRequest& client_request,
                         const Grant& grant);

/// Returns the id of the grant for which this server issued a refresh token, however long ago.
std::optional<std::string> grantOfRefreshToken(const AuthContext& context, std::string_view token);

/// Answers POST /oauth/token (RFC 6749 section 3.2).
Result<Response> answerTokenRequest(AuthContext& context, const Request& request, const Site& site);

/// Answers POST /oauth/revoke (RFC 7009).
Result<Response> answerRevocation(AuthContext& context, const Request& request, const Site& site);

}  // namespace postern
