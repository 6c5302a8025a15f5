#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "identity/oauth/context.h"

// Signs people in to the pages. A session's cookie never works as a bearer token, and a bearer
// token never works as a cookie.
namespace postern {

constexpr std::chrono::hours kSessionLifetime{12};
constexpr int64_t kMostSessionsPerPerson = 100;

struct Session {
  std::string cookie;  ///< The secret that the browser holds.
  std::string account;
  Caller caller;  ///< It always has a user, and its `auth` is "page".
  Time signed_in_at;
  std::string provider_token;  ///< The person's own access token, if an outside issuer gave one.
};

struct SignIn {
  std::string cookie;                   ///< Empty if the key was refused.
  std::chrono::seconds retry_after{0};  ///< Not zero once this peer has failed too often.
};

/// Signs in with an access key. Only wrong keys are throttled: behind a proxy everyone is one peer,
/// so throttling right keys would let a stranger lock everyone out, and no rate of guessing finds a
/// 192-bit key.
Result<SignIn> signInWithKey(AuthContext& context, std::string_view access_key,
                             const std::string& peer);

/// Signs in the one user whom a provider's verified claims match, and returns the cookie. Otherwise
/// it fails as AuthInvalid, with a message for the person.
Result<std::string> signInWithIdentity(AuthContext& context, const Json& claims,
                                       const IdentityProvider& provider);

/// Returns the session, unless it has expired or its user, key or tenant has gone.
Result<std::optional<Session>> findSession(Transaction& reading, std::string_view cookie, Time now);

Status endSession(Transaction& writing, std::string_view cookie);

}  // namespace postern
