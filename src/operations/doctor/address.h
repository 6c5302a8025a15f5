#pragma once

#include "base/findings.h"
#include "base/result.h"

namespace postern {

/// Checks a running server as a client without credentials would. `address` is its MCP endpoint or
/// its origin. BadRequest if that is no HTTP URL.
Status checkAddress(const std::string& address, Findings& findings);

}  // namespace postern
