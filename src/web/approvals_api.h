#pragma once

#include "identity/oauth/authority.h"
#include "web/page_request.h"

namespace postern {

/// Counts a visit to the desk. It has an allowance of its own, so that an assistant which has used
/// up the person's calls does not keep them from deciding.
Status admitAtDesk(const PageServices& services, const Site& site, Caller person);

/// The desk as JSON under /approvals/api, for the application's own tokens. It ignores cookies.
/// Nothing for other paths. Blocks.
std::optional<Response> serveApprovalsApi(const PageServices& services, Authority& authority,
                                          const Request& request, const Site& site,
                                          const Publication& publication);

}  // namespace postern
