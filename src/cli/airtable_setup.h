#pragma once

#include "cli/deployment.h"
#include "operations/source_setup.h"
#include "sources/mirrors.h"

// TRANSITIONAL: use operations/source_setup.h.
namespace postern {

inline Status checkTenantBase(const Path& folder, const Publication* live, const Tenant& tenant) {
  Deployment deployment(folder, printNotice);
  ASSIGN_OR_RETURN(Store* const state, deployment.state());
  return live != nullptr ? fitSource(deployment, *live, tenant)
                         : checkBaseIsReadable(folder, *state, tenant.source);
}

inline Status dropUnwantedMirrors(const Path& folder) {
  Deployment deployment(folder, printNotice);
  return dropUnwantedMirrors(deployment);
}

}  // namespace postern
