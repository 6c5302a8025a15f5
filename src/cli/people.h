#pragma once

#include "cli/commands.h"
#include "identity/accounts/user_list.h"
#include "identity/federation/outside_people.h"
#include "operations/actor.h"

// Commands name a person alike, whether the account is Postern's own or an outside issuer's.
namespace postern {

/// The settings that are published, or else the defaults.
Result<Settings> liveSettings(Transaction& reading);

/// The person whom the command's NAME and --tenant mean, even if they or their tenant are off.
Result<ListedUser> personMeant(Transaction& reading, const Options& options);

/// Returns whoever runs the command, with their --by and --reason.
inline Result<Actor> actorOf(const Options& options) {
  return Actor::atTerminal(options.acting, options.why, systemClock().now());
}

/// What is done now by whoever is at the terminal, with their --by and --reason.
Result<AdminAct> actAtTerminal(const Options& options);

/// The outside person of that name or id, even if Postern has a user of its own by that name.
Result<std::optional<OutsidePerson>> outsiderNamed(Transaction& reading, const std::string& name,
                                                   const std::string& tenant);

/// Either kind as a caller, its own user first. An outside person has their last seen claims.
Result<Caller> callerNamed(Transaction& reading, const std::string& name,
                           const std::string& tenant);

}  // namespace postern
