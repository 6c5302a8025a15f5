#pragma once

#include "web/page_request.h"

namespace postern {

/// Answers a browser: a page, a form's POST or an asset, and otherwise 404. Blocks.
Response servePage(const PageServices& services, const Request& request,
                   const SnapshotPtr& snapshot);

/// Supabase sends people to the app, which redirects or proxies them here. This gives the answer to
/// such a request, whatever its Host: a redirect to the consent page on this server's own origin,
/// where its cookies and forms work.
std::optional<Response> arrivalFromApp(const Request& request, const Site& site);

/// Whether answering may have to wait for the identity provider.
bool mayAskProvider(const Request& request, const Site& site);

}  // namespace postern
