#pragma once

#include <string>
#include <vector>

#include "base/caller.h"
#include "base/json.h"
#include "query/policy/auth_settings.h"
#include "state/store.h"

// People who have their account at an outside issuer.
namespace postern {

struct OutsidePerson {
  std::string account;  ///< Stays the same when their tenant or role changes.
  User user;
  Json claims;
};

/// The person whom verified claims describe. Fails as userFromClaims does.
Result<OutsidePerson> outsidePersonOf(const Json& claims, const IdentityProvider& provider);

/// The person as a caller, with tenant, subject and claims set. AuthInvalid if their tenant is
/// unknown or disabled.
Result<Caller> outsideCaller(Transaction& reading, const OutsidePerson& person);

/// Keeps the person as they are now, for the operator's commands.
Result<bool> isRemembered(Transaction& reading, const OutsidePerson& person);
Status rememberPerson(Transaction& writing, const OutsidePerson& person);

/// Those who have connected or signed in, as last seen.
Result<std::vector<OutsidePerson>> listOutsidePeople(Transaction& reading,
                                                     const IdentityProvider& provider);

/// By name, id or account. With `tenant` empty, any tenant's. More than one is a Conflict.
Result<std::optional<OutsidePerson>> findOutsidePerson(Transaction& reading,
                                                       const IdentityProvider& provider,
                                                       const std::string& name,
                                                       const std::string& tenant);

/// Takes the person off the list, and refuses their tokens from before `now`. Only the issuer can
/// stop them from getting new ones.
Status unlistOutsidePerson(Transaction& writing, const std::string& account, Time now);

}  // namespace postern
