#pragma once

#include "base/caller.h"
#include "query/policy/publication.h"
#include "state/store.h"

// The checks that keep tenants' data apart. Both publishing and adding a tenant need them.
namespace postern {

/// Picks one tenant for each source in use: "default" for the config's own source, and every
/// enabled tenant that has another.
inline bool standsForSource(const Tenant& tenant) {
  return tenant.source.empty() ? tenant.id == kDefaultTenant : tenant.enabled;
}

/// Refuses if `url` leads to a database that is already some tenant's own. It connects to each
/// source, so call it outside a transaction.
Status checkSourceIsFree(const std::string& url, const std::vector<Tenant>& tenants,
                         const Path& folder);

/// Refuses if a tenant has been added since `checked` was listed.
Status checkNoTenantSince(Transaction& writing, const std::vector<Tenant>& checked);

constexpr std::string_view kSharingForbidden =
    R"(Tenants cannot share a source while "shared_sources" is false.)";

/// Refuses if tenants share a source and this publication cannot keep them apart.
Status checkSharing(const Publication& publication, const std::vector<Tenant>& tenants);

}  // namespace postern
