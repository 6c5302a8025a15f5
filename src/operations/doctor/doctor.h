#pragma once

#include "base/findings.h"
#include "base/json.h"
#include "base/text.h"
#include "operations/deployment.h"
#include "query/policy/settings.h"

// The checks of "postern doctor", and those that a server makes as it starts. They change nothing.
namespace postern {

/// Checks a deployment's config, state, published surface, every tenant's source, and sign-in.
Findings checkDeployment(Deployment& deployment);

/// Checks a running server as a client without credentials would. `address` is its MCP endpoint or
/// its origin. Fails as BadRequest if that is not an HTTP URL.
Result<Findings> checkAddress(const std::string& address);

/// Returns the lines that an operator should read when a server starts, such as that the config has
/// unpublished changes. It fails only if the state cannot be read, or nothing is published.
Result<Strings> startupNotices(Deployment& deployment);

/// Refuses if the sources of two tenants have come to name one database, as they can when a ${NAME}
/// in them changes. It connects to nothing: it compares files, and otherwise the expanded URLs.
Status checkTenantSourcesDiffer(Deployment& deployment);

// These are the parts of `checkDeployment` and `checkAddress` that look at how people sign in.

/// Checks the identity provider that the config names. Adds nothing if the config has a mistake.
void checkSignIn(const Path& folder, Findings& findings);

/// Checks that an MCP client can sign in with what an authorization server's metadata offers.
void checkServerMetadata(const Json& metadata, Findings& findings);

}  // namespace postern
