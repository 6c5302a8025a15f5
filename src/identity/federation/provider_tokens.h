#pragma once

#include <string>

#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

// Verifies tokens that the identity provider signed. Each function fails as AuthInvalid with the
// reason, or as ProviderCache does.
namespace postern {

/// The verified contents of an outside issuer's access token.
struct OutsideToken {
  Json claims;
  std::string client;
  std::string session;  ///< Its `session_id` or `sid`; empty if it has neither.
  bool writes = false;  ///< Whether its scope allows writing.
  Time expires_at;
  /// The latest times, in whole seconds, at which its grant can have begun and its person can have
  /// signed in.
  Time granted_by;
  Time signed_in_by;
};

/// Verifies a token that a person gave to a client for this server. It fails as NotAllowed if the
/// token lacks the scope.
Result<OutsideToken> readAssistantToken(AuthContext& context, std::string_view text,
                                        const Site& site, NetworkWait network_wait);

/// Verifies a Supabase token that the person holds themselves, in a session that no client was
/// given.
Result<OutsideToken> readFirstPartyToken(AuthContext& context, std::string_view text,
                                         const Site& site);

/// Verifies an ID token that was issued to the pages' client for `nonce`, and returns its claims.
Result<Json> readIdToken(AuthContext& context, std::string_view text, const std::string& nonce,
                         const Site& site);

}  // namespace postern
