#pragma once

#include <string>

#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

// Tokens that the identity provider signed. Each reader fails as AuthInvalid with the reason, or
// as ProviderCache does.
namespace postern {

/// An outside issuer's access token, verified.
struct OutsideToken {
  Json claims;
  std::string client;
  std::string session;  ///< Its `session_id` or `sid`; empty if it has neither.
  bool writes = false;  ///< Whether its scope allows writing.
  Time expires_at;
  /// The latest that its grant can have begun, and that its person can have signed in. Both are
  /// whole seconds.
  Time granted_by;
  Time signed_in_by;
};

/// A token that a person gave to a client, for this server. NotAllowed if it lacks the scope.
Result<OutsideToken> readAssistantToken(AuthContext& context, std::string_view text,
                                        const Site& site, Patience patience);

/// A Supabase token that the person holds themselves: one of a session that no client was given.
Result<OutsideToken> readFirstPartyToken(AuthContext& context, std::string_view text,
                                         const Site& site);

/// The claims of an ID token that was issued to the pages' client, for `nonce`.
Result<Json> readIdToken(AuthContext& context, std::string_view text, const std::string& nonce,
                         const Site& site);

}  // namespace postern
