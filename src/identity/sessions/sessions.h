#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "identity/oauth/context.h"

// Sign-in to the pages. A session is no bearer token, and no bearer token is a session.
namespace postern {

constexpr std::chrono::hours kSessionLifetime{12};
constexpr int64_t kMostSessionsPerPerson = 100;

struct Session {
  std::string cookie;  ///< The secret that the browser holds.
  std::string account;
  Caller caller;  ///< Has a user; `auth` is "page".
  Time signed_in_at;
  std::string provider_token;  ///< The person's own access token, if an outside issuer gave one.
};

struct SignIn {
  std::string cookie;                   ///< Empty if the key was refused.
  std::chrono::seconds retry_after{0};  ///< Not zero once this peer has failed too often.
};

/// A right key always gets in. Behind a proxy everyone is one peer, so a throttle that barred right
/// keys would let a stranger lock everyone out; and no rate of guessing finds a 192-bit key.
Result<SignIn> signInWithKey(AuthContext& context, std::string_view access_key,
                             const std::string& peer);

/// Signs in the one user whom a provider's verified claims match, and gives the cookie. Otherwise
/// AuthInvalid, for the person to read.
Result<std::string> signInWithIdentity(AuthContext& context, const Json& claims,
                                       const IdentityProvider& provider);

/// The session, unless it has expired or its user, key or tenant has gone.
Result<std::optional<Session>> findSession(Transaction& reading, std::string_view cookie, Time now);

Status endSession(Transaction& writing, std::string_view cookie);

}  // namespace postern
