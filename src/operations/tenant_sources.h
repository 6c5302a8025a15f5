#pragma once

#include "base/caller.h"
#include "operations/deployment.h"

// What publishing, and adding or disabling a tenant, must check and do in the tenants' sources.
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

/// Readies a tenant's source for the publication, or refuses if the source cannot serve it. It
/// reads no config, so a rollback works while the config is broken.
Status fitSource(Deployment& deployment, const Publication& publication, const Tenant& tenant);

/// Gives the source the tables of the config's Base44 folder, if it has one, and calls fitSource.
Status prepareSource(Deployment& deployment, const Publication& publication, const Tenant& tenant);

/// Deletes this node's mirrors that are no longer wanted. A server does the same on its own node.
Status dropUnwantedMirrors(Deployment& deployment);

}  // namespace postern
