#pragma once

#include <optional>
#include <string>

#include "identity/accounts/user_list.h"
#include "identity/federation/outside_people.h"
#include "state/store.h"

// Finds the person whom an owner names, whether the account is Postern's own or an outside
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

}  // namespace postern
