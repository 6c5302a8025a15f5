#pragma once

#include "web/page_visit.h"

namespace postern {

/// Answers a browser: a page, a form's POST or an asset, and otherwise 404. Blocks.
Response servePage(const PageServices& services, const Request& request, const Site& site,
                   const PublicationPtr& publication);

}  // namespace postern
