#pragma once

#include "identity/federation/redirect_sign_in.h"

// The pages as an OpenID Connect client: the code flow, with PKCE, state and nonce.
namespace postern {

/// Returns the provider's address to which the browser is sent.
Result<std::string> oidcSignInAddress(AuthContext& context, const RedirectSignIn& redirect,
                                      const Site& site);

/// Takes the callback's query, and returns the cookie of a new session. It fails as AuthInvalid,
/// with a message for the person, or as Unavailable.
Result<std::string> finishOidcSignIn(AuthContext& context, const RedirectSignIn& redirect,
                                     const Fields& query, const Site& site);

}  // namespace postern
