#pragma once

#include "identity/oauth/authority.h"
#include "web/page_request.h"

namespace postern {

/// Answers a browser's request for a page or an asset, or its POST of a form. Blocks.
Response servePage(const PageServices& services, const Request& request,
                   const SnapshotPtr& snapshot);

/// Supabase sends people to the application, which redirects or proxies them here. For such a
/// request, whatever its Host, this returns a redirect to the consent page on this server's own
/// origin, where its cookies and forms work.
std::optional<Response> arrivalFromApp(const Request& request, const Site& site);

/// Whether answering may have to wait for the identity provider.
bool mayAskProvider(const Request& request, const Site& site);

/// Serves the desk as JSON under /approvals/api, and returns nothing for other paths. It accepts
/// only the application's own tokens, and ignores cookies. Blocks.
std::optional<Response> serveApprovalsApi(const PageServices& services, Authority& authority,
                                          const Request& request, const Site& site,
                                          const Publication& publication);

}  // namespace postern
