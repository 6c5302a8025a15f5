#pragma once

#include "base/findings.h"
#include "operations/deployment.h"

namespace postern {

/// Checks a deployment's config, state, published surface, every tenant's source, and sign-in.
Findings checkDeployment(Deployment& deployment);

}  // namespace postern
