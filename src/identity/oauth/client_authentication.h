#pragma once

#include <string>

#include "identity/oauth/clients.h"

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

}  // namespace postern
