#pragma once

#include <string>
#include <vector>

#include "base/caller.h"
#include "base/json.h"
#include "query/policy/auth_settings.h"
#include "state/store.h"

// Keeps a list of the people who have their account at an outside issuer.
namespace postern {

struct OutsidePerson {
  std::string account;  ///< Stays the same when their tenant or role changes.
  User user;
  Json claims;
};

/// Returns the person whom verified claims describe. It fails as userFromClaims does.
Result<OutsidePerson> outsidePersonOf(const Json& claims, const IdentityProvider& provider);

/// Returns the person as a caller, with tenant, subject and claims set. It fails as AuthInvalid if
/// their tenant is unknown or disabled.
Result<Caller> outsideCaller(Transaction& reading, const OutsidePerson& person);

/// The state keeps each person's latest claims, for commands and admin pages. These two functions
/// check whether that copy is current, and update it.
Result<bool> isRemembered(Transaction& reading, const OutsidePerson& person);
Status rememberPerson(Transaction& writing, const OutsidePerson& person);

/// Returns everyone who has connected or signed in, as they were last seen.
Result<std::vector<OutsidePerson>> listOutsidePeople(Transaction& reading,
                                                     const IdentityProvider& provider);

/// Finds a person by name, id or account, in any tenant if `tenant` is empty. Several matches are a
/// Conflict.
Result<std::optional<OutsidePerson>> findOutsidePerson(Transaction& reading,
                                                       const IdentityProvider& provider,
                                                       const std::string& name,
                                                       const std::string& tenant);

/// Takes the person off the list, and refuses their tokens from before `now`. Only the issuer can
/// stop them from getting new ones.
Status unlistOutsidePerson(Transaction& writing, const std::string& account, Time now);

}  // namespace postern
