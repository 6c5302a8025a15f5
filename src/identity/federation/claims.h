#pragma once

#include "base/caller.h"
#include "base/json.h"
#include "identity/accounts/role_names.h"
#include "query/policy/auth_settings.h"

namespace postern {

/// The "email" claim, if the provider says that it has verified it. Otherwise empty.
std::string verifiedEmail(const Json& claims);

/// The claims, less an address or number that the provider says it has not verified.
Json withoutUnverified(Json claims);

/// The user whom an issuer's claims describe. Fails as AuthInvalid if id, tenant or role is in
/// doubt. Any other value that is in doubt is left out, so that rules which need it deny.
Result<User> userFromClaims(const Json& claims, const IdentityProvider& provider);

/// A role that the config does not know gets what everyone else does. Refuses, as AuthInvalid, a
/// token that would get that although it names a restricted role, or a misspelling of one.
Status checkClaimedRole(const Json& claims, const IdentityProvider& provider,
                        const RoleNames& roles);

}  // namespace postern
