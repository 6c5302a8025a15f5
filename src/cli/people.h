#pragma once

#include "auth/outside_people.h"

// Commands name a person alike, whether the account is Postern's own or an outside issuer's.
namespace postern {

/// The provider that is published; of kind None if there is none.
Result<IdentityProvider> liveProvider(Transaction& reading);

/// The outside person of that name or id, even if Postern has a user of its own by that name.
Result<std::optional<OutsidePerson>> outsiderNamed(Transaction& reading, const std::string& name,
                                                   const std::string& tenant);

/// Either kind as a caller, its own user first. An outside person has their last seen claims.
Result<Caller> callerNamed(Transaction& reading, const std::string& name,
                           const std::string& tenant);

}  // namespace postern
