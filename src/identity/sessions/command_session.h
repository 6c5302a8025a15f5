#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "query/policy/auth_settings.h"
#include "state/store.h"

namespace postern {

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
