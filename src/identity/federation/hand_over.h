#pragma once

#include <string>

#include "http/message.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

// A sign-in that sends the browser to the identity provider, and takes it back with a code.
namespace postern {

constexpr std::string_view kCallbackPath = "/oauth/callback";
constexpr std::chrono::minutes kHandOverLifetime{15};

/// What one browser must remember meanwhile. It lives in a sealed cookie, so that strangers store
/// nothing and any node can take the callback.
struct HandOver {
  std::string return_to;  ///< A path and query of this server.
  std::string state;
  std::string nonce;
  std::string verifier;

  static HandOver begin(std::string return_to);
  std::string challenge() const;  ///< PKCE's, by S256.

  std::string seal(const AuthContext& context, const Site& site) const;
  /// Nothing if it is altered, expired, or of another provider.
  static std::optional<HandOver> unseal(const AuthContext& context, std::string_view sealed,
                                        const Site& site);
};

/// How a sign-in at the provider came out. Exactly one is set.
struct SignInOutcome {
  std::string cookie;
  std::string pending;  ///< A sealed sign-in that still needs the code of an authenticator app.
};

std::string callbackAddress(const Site& site);

}  // namespace postern
