#pragma once

#include "base/caller.h"
#include "query/policy/auth_settings.h"
#include "state/store.h"

namespace postern {

/// Returns the active person with that id in the tenant, with the rights that they have now. An
/// outside issuer's person has the claims with which they were last seen.
Result<std::optional<Caller>> activePerson(Transaction& reading, const IdentityProvider& provider,
                                           const std::string& tenant, const std::string& id);

}  // namespace postern
