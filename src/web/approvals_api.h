#pragma once

#include "auth/authority.h"
#include "web/page_visit.h"

namespace postern {

/// The desk as JSON under /approvals/api, for the application's own tokens. It ignores cookies.
/// Nothing for other paths. Blocks.
std::optional<Response> serveApprovalsApi(const PageServices& services, Authority& authority,
                                          const Request& request, const Site& site,
                                          const Publication& publication);

}  // namespace postern
