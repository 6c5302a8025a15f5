#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "identity/federation/provider_tokens.h"
#include "identity/oauth/context.h"
#include "query/policy/auth_settings.h"
#include "state/store.h"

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

// Signs an outside issuer's people in to the pages. Such a session is based on one access token and
// ends with it, so the pages never rely on older claims than an assistant does.

/// Starts a session and returns its cookie, or fails as AuthInvalid. `text` is the JWT that `token`
/// was read from.
Result<std::string> startOutsideSession(AuthContext& context, std::string_view text,
                                        const OutsideToken& token, const Site& site);

/// Returns the session, unless it has expired or its issuer or tenant has gone. `endSession` ends
/// it.
Result<std::optional<Session>> findOutsideSession(AuthContext& context, std::string_view cookie,
                                                  const Site& site);

/// The session of a command that acts as a person for a long time, such as an agent's run. A
/// command has no token, so this gives a revocation something to end. It is stored beside the
/// sessions of the pages, and whatever ends those ends it too. Its secret never leaves the process.
class CommandSession {
 public:
  CommandSession(Store& store, Caller person) : store_(store), person_(std::move(person)) {}
  CommandSession(const CommandSession&) = delete;
  CommandSession& operator=(const CommandSession&) = delete;
  ~CommandSession();

  /// Returns the person with the rights that they have now, or nothing if the session has been
  /// ended. The first call starts the session. Blocks.
  Result<std::optional<Caller>> person(const IdentityProvider& provider, Time now);

 private:
  bool isFromOutsideIssuer() const { return !person_.claims.empty(); }
  Result<std::optional<Caller>> activeAccount(Transaction& reading,
                                              const IdentityProvider& provider) const;

  Store& store_;
  const Caller person_;
  std::string secret_;  // Empty until the session has started.
};

}  // namespace postern
