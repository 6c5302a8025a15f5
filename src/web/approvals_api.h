#pragma once

#include "identity/oauth/authority.h"
#include "web/page_request.h"

namespace postern {

/// Serves the desk as JSON under /approvals/api, and returns nothing for other paths. It accepts
/// only the application's own tokens, and ignores cookies. Blocks.
std::optional<Response> serveApprovalsApi(const PageServices& services, Authority& authority,
                                          const Request& request, const Site& site,
                                          const Publication& publication);

}  // namespace postern
