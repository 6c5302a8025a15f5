#pragma once

#include "base/findings.h"
#include "base/result.h"

namespace postern {

/// Checks a running server as a client without credentials would. `address` is its MCP endpoint or
/// its origin. Fails as BadRequest if that is not an HTTP URL.
Result<Findings> checkAddress(const std::string& address);

}  // namespace postern
