#pragma once

#include "cli/commands.h"
#include "identity/accounts/user_list.h"
#include "identity/federation/outside_people.h"
#include "operations/accounts/user_lookup.h"

// Commands name a person alike, whether the account is Postern's own or an outside issuer's.
namespace postern {

/// The person whom the command's NAME and --tenant mean, even if they or their tenant are off.
Result<ListedUser> personMeant(Transaction& reading, const Options& options);

/// What is done now by whoever is at the terminal, with their --by and --reason.
Result<AdminAct> actAtTerminal(const Options& options);

/// The outside person of that name or id, even if Postern has a user of its own by that name.
Result<std::optional<OutsidePerson>> outsiderNamed(Transaction& reading, const std::string& name,
                                                   const std::string& tenant);

}  // namespace postern
