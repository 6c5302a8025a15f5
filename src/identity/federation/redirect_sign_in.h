#pragma once

#include <string>

#include "http/message.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

// A sign-in that sends the browser to the identity provider, and takes it back with a code.

namespace postern {

constexpr std::string_view kCallbackPath = "/oauth/callback";
constexpr std::chrono::minutes kRedirectSignInLifetime{15};

/// What a browser must remember while it is at the provider. It is kept in an encrypted cookie, so
/// that strangers store nothing and any node can handle the callback.
struct RedirectSignIn {
  std::string return_to;  ///< A path and query of this server.
  std::string state;
  std::string nonce;
  std::string verifier;

  static RedirectSignIn begin(std::string return_to);
  std::string challenge() const;  ///< Returns the PKCE challenge, by S256.

  std::string seal(const AuthContext& context, const Site& site) const;
  /// Returns nothing if `sealed` is altered or expired, or was made for another provider.
  static std::optional<RedirectSignIn> unseal(const AuthContext& context, std::string_view sealed,
                                              const Site& site);
};

/// The result of a sign-in at the provider. Exactly one member is set.
struct SignInOutcome {
  std::string cookie;
  std::string pending;  ///< A sealed sign-in that still needs the code of an authenticator app.
};

std::string callbackAddress(const Site& site);

// The pages as an OpenID Connect client: the code flow, with PKCE, state and nonce.

/// Returns the provider's address to which the browser is sent.
Result<std::string> oidcSignInAddress(AuthContext& context, const RedirectSignIn& redirect,
                                      const Site& site);

/// Takes the callback's query, and returns the cookie of a new session. It fails as AuthInvalid,
/// with a message for the person, or as Unavailable.
Result<std::string> finishOidcSignIn(AuthContext& context, const RedirectSignIn& redirect,
                                     const Fields& query, const Site& site);

}  // namespace postern
