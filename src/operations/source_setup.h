#pragma once

#include "base/caller.h"
#include "operations/deployment.h"
#include "query/policy/publication.h"

// What publishing, and adding or disabling a tenant, must do to the tenants' sources.
namespace postern {

/// Readies a tenant's source for the publication, or refuses if the source cannot serve it. It
/// reads no config, so a rollback works while the config is broken.
Status fitSource(Deployment& deployment, const Publication& publication, const Tenant& tenant);

/// Gives the source the tables of the config's Base44 folder, if it has one, and calls fitSource.
Status prepareSource(Deployment& deployment, const Publication& publication, const Tenant& tenant);

/// Deletes this node's mirrors that are no longer wanted. A server does the same on its own node.
Status dropUnwantedMirrors(Deployment& deployment);

}  // namespace postern
