#pragma once

#include "identity/accounts/incidents.h"
#include "query/policy/publication.h"
#include "sources/source.h"

namespace postern {

/// Tells each tenant's PostgreSQL database of revoked connections, since an outside issuer's tokens
/// may go straight to its own API. `edit` runs work on a tenant's source. It tries every tenant,
/// and gives the last failure in words for the admin.
Status tellSourcesOf(const Revoked& revoked, Store& store, const Publication& publication, Time now,
                     const std::function<Status(const Tenant&, const EditWork&)>& edit);

}  // namespace postern
