#pragma once

#include "identity/federation/hand_over.h"

// The pages as an OpenID Connect client: the code flow, with PKCE, state and nonce.
namespace postern {

/// Where to send the browser.
Result<std::string> oidcSignInAddress(AuthContext& context, const HandOver& hand_over,
                                      const Site& site);

/// Takes the callback's query, and gives the cookie of a new session. Otherwise AuthInvalid, for
/// the person to read, or Unavailable.
Result<std::string> finishOidcSignIn(AuthContext& context, const HandOver& hand_over,
                                     const Fields& query, const Site& site);

}  // namespace postern
