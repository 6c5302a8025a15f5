#pragma once

#include <string>

#include "identity/oauth/clients.h"
#include "identity/sessions/sessions.h"

// The first half of the code flow (RFC 6749 section 4.1), which the consent page drives. A request
// that awaits a decision is kept only in its handle, an encrypted text that the browser carries, so
// strangers' requests store nothing.
namespace postern {

struct ConsentRequest {
  std::string id;
  std::string client_id;
  std::string client_name;
  ClientKind client_kind = ClientKind::SelfDeclared;
  std::string client_tenant;  ///< If set, only that tenant's people can approve.
  std::string redirect_uri;
  std::string state;
  std::string code_challenge;
  bool asks_to_write = false;
  Time expires_at;

  bool admits(const Caller& caller) const {
    return client_tenant.empty() || client_tenant == caller.tenant.id;
  }
};

/// The answer to an authorization request. Exactly one member is set.
struct AuthorizationStart {
  std::string handle;
  std::string error_redirect;  ///< The URL that takes a refusal back to the client.
};

/// Checks an authorization request. If there is no client or redirect URI to which a refusal could
/// safely be sent, it fails with a message for the person.
Result<AuthorizationStart> startAuthorization(AuthContext& context, std::string_view query,
                                              const Site& site);

/// Returns the request in a handle. It fails if the handle is altered, expired or used, or was made
/// for an earlier surface.
Result<ConsentRequest> openConsent(AuthContext& context, std::string_view handle, const Site& site);

enum class Decision { Deny, AllowReading, AllowWriting };

/// Uses up the handle, records the decision, and returns the URL that takes it to the client.
Result<std::string> decideConsent(AuthContext& context, std::string_view handle,
                                  const Session& session, Decision decision, const Site& site);

}  // namespace postern
