#pragma once

#include "web/page_request.h"

namespace postern {

/// The latest change to the surface, for /connect; null if there has been none. A person is told
/// only of their own role's part. What was taken away is named only to one who was connected when
/// it was there, since to anyone else hidden must look like absent.
Result<Json> recentChangeValues(const PageRequest& visit);

}  // namespace postern
