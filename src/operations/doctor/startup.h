#pragma once

#include "base/text.h"
#include "operations/deployment.h"

namespace postern {

/// Returns the lines that an operator should read when a server starts, such as that the config has
/// unpublished changes. It fails only if the state cannot be read, or nothing is published.
Result<Strings> startupNotices(Deployment& deployment);

/// Refuses if the sources of two tenants have come to name one database, as they can when a ${NAME}
/// in them changes. It connects to nothing: it compares files, and otherwise the expanded URLs.
Status checkTenantSourcesDiffer(Deployment& deployment);

}  // namespace postern
