#pragma once

#include "base/caller.h"
#include "base/json.h"
#include "identity/accounts/role_names.h"
#include "query/policy/auth_settings.h"

namespace postern {

/// Returns the "email" claim if the provider says that it has verified it, and otherwise an empty
/// text.
std::string verifiedEmail(const Json& claims);

/// Returns the claims without an address or phone number that the provider marks as unverified.
Json withoutUnverified(Json claims);

/// Returns the user whom an issuer's claims describe. It fails as AuthInvalid if the id, tenant or
/// role is missing or ambiguous. Any other ambiguous value is left out, so that rules which need it
/// deny.
Result<User> userFromClaims(const Json& claims, const IdentityProvider& provider);

/// Refuses, as AuthInvalid, a token that would get everyone else's access although it names a
/// restricted role, or a misspelling of one.
Status checkClaimedRole(const Json& claims, const IdentityProvider& provider,
                        const RoleNames& roles);

}  // namespace postern
