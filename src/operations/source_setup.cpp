#include "operations/source_setup.h"

#include "operations/base44/definition.h"
#include "sources/mirrors.h"
#include "sources/sources.h"

namespace postern {

Status fitSource(Deployment& deployment, const Publication& publication, const Tenant& tenant) {
  ASSIGN_OR_RETURN(Store* const state, deployment.state());
  Findings warnings;
  Status prepared =
      prepareTenantSource({deployment.folder(), *state, publication, tenant}, warnings);
  for (const Finding& warning : warnings.all) deployment.warn(warning.text + " " + warning.fix);
  return prepared;
}

Status prepareSource(Deployment& deployment, const Publication& publication, const Tenant& tenant) {
  if (!driverFor(publication.sourceOf(tenant)).isMirrored())
    RETURN_IF_ERROR(keepBase44Tables(deployment.folder(), tenant.source));
  return fitSource(deployment, publication, tenant);
}

Status dropUnwantedMirrors(Deployment& deployment) {
  ASSIGN_OR_RETURN(Store* const state, deployment.state());
  return sweepMirrors(deployment.folder(), *state);
}

}  // namespace postern
