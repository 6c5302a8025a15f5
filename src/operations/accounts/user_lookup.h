#pragma once

#include <string>

#include "identity/accounts/user_list.h"
#include "operations/actor.h"
#include "state/store.h"

// Finds the person whom an owner or admin names, whether the account is Postern's own or an outside
// issuer's. An empty `tenant` means any tenant.
namespace postern {

/// Returns the published settings, or the defaults before the first publish.
Result<Settings> liveSettings(Transaction& reading);

/// Returns the person with that name, id or account, even if they or their tenant are turned off.
Result<ListedUser> personNamed(Transaction& reading, const std::string& name,
                               const std::string& tenant);

/// Returns the person as a caller, for --as. Postern's own user comes before an outside issuer's
/// person, who gets the claims with which they were last seen.
Result<Caller> callerNamed(Transaction& reading, const std::string& name,
                           const std::string& tenant);

/// Returns the person with that account. Someone beyond the actor's reach is NotFound, just as an
/// account that does not exist is.
Result<ListedUser> personInReach(Transaction& reading, const Settings& settings, const Actor& actor,
                                 const std::string& account);

/// Refuses a tenant's admin who, by taking over that account, would reach further than they do, or
/// would undo a suspension by someone above them.
Status checkManages(const Settings& settings, const Actor& actor, const ListedUser& person);

/// Returns the person with that account if the actor manages them, and is someone else.
Result<ListedUser> personToChange(Transaction& reading, const Settings& settings,
                                  const Actor& actor, const std::string& account);

}  // namespace postern
