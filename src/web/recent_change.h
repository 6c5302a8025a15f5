#pragma once

#include "web/page_request.h"

namespace postern {

/// Describes the latest change to the surface for /connect, or returns null if there has been none.
/// A person is told only of their own role's part. What was removed is named only to someone who
/// was connected while it was there, because to anyone else hidden must look like absent.
Result<Json> recentChangeValues(const PageRequest& page);

}  // namespace postern
