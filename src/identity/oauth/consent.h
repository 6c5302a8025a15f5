#pragma once

#include <string>

#include "identity/oauth/clients.h"
#include "identity/sessions/sessions.h"

// The first half of the code flow (RFC 6749 section 4.1), as the pages drive it. A request that
// awaits a decision lives in its sealed handle, so that strangers' requests store nothing.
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

/// Exactly one is set.
struct AuthorizationStart {
  std::string handle;
  std::string error_redirect;  ///< A refusal, addressed to a redirect URI of the client's own.
};

/// Checks an authorization request. Fails, for the person to read, if there is no client or
/// redirect URI to which a refusal could safely be sent.
Result<AuthorizationStart> startAuthorization(AuthContext& context, std::string_view query,
                                              const Site& site);

/// The request behind a handle. Fails if that is altered, expired, used or of an earlier surface.
Result<ConsentRequest> openConsent(AuthContext& context, std::string_view handle, const Site& site);

enum class Decision { Deny, AllowReading, AllowWriting };

/// Uses up the handle, records the decision, and gives the URL that takes it to the client.
Result<std::string> decideConsent(AuthContext& context, std::string_view handle,
                                  const Session& session, Decision decision, const Site& site);

}  // namespace postern
