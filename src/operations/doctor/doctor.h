#pragma once

#include "base/findings.h"
#include "operations/deployment.h"

// The checks of "postern doctor". They change nothing.
namespace postern {

/// Checks a deployment's config, state, published surface, every tenant's source, and sign-in.
Findings checkDeployment(Deployment& deployment);

/// Checks a running server as a client without credentials would. `address` is its MCP endpoint or
/// its origin. Fails as BadRequest if that is not an HTTP URL.
Result<Findings> checkAddress(const std::string& address);

}  // namespace postern
