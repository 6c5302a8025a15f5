#pragma once

#include "base/files.h"
#include "base/findings.h"

namespace postern {

/// Checks the identity provider that the config names. Adds nothing if the config has a mistake.
void checkSignIn(const Path& folder, Findings& findings);

}  // namespace postern
