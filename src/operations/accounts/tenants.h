#pragma once

#include <string>

#include "operations/actor.h"
#include "operations/deployment.h"
#include "query/policy/publication.h"

// Adds tenants, and sets which assistants they admit. Turning one off is in incidents/switches.h.
namespace postern {

/// Returns whether the publication keeps tenants apart within one source.
bool allowsSharedTenants(const Publication& publication);

/// Adds a tenant. With an empty `source` it shares the config's. A source of its own is checked and
/// prepared first, and can be given only at the terminal.
Status createTenant(Deployment& deployment, const Actor& actor, const std::string& id,
                    const std::string& source);

/// Restricts a tenant to the assistants that `typed` names, or lifts that if it is "any". Returns
/// the entries as they are stored. A tenant's own admin cannot do this: it is a limit set on them.
Result<Strings> restrictTenantHosts(Deployment& deployment, const Actor& actor,
                                    const std::string& id, const Strings& typed);

}  // namespace postern
