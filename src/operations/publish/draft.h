#pragma once

#include "config/compiler.h"
#include "operations/deployment.h"

namespace postern {

/// Reads the config and compiles it against the source as that is now.
Result<Draft> compileDraft(Deployment& deployment);

}  // namespace postern
