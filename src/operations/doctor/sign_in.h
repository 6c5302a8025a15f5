#pragma once

#include "base/files.h"
#include "base/findings.h"

namespace postern {

/// Checks the identity provider that the config names. Says nothing of a config with a mistake.
void checkSignIn(const Path& folder, Findings& findings);

}  // namespace postern
