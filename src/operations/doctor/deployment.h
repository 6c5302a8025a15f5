#pragma once

#include "base/files.h"
#include "base/findings.h"

namespace postern {

/// Checks a deployment's config, state, published surface and every tenant's source.
void checkDeployment(const Path& folder, Findings& findings);

}  // namespace postern
