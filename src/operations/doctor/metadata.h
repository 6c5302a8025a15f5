#pragma once

#include "base/findings.h"
#include "base/json.h"

namespace postern {

/// Checks that an MCP client can sign in with what an authorization server's metadata offers.
void checkServerMetadata(const Json& metadata, Findings& findings);

}  // namespace postern
