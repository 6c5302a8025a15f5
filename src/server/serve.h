#pragma once

#include <functional>

#include "base/files.h"
#include "mcp/live_site.h"

namespace postern {

/// Serves a published deployment until SIGINT or SIGTERM. Calls `on_ready` once it is listening.
Status serveDeployment(const Path& folder, Store& store, Address address,
                       const std::function<void(const Site&, uint16_t port)>& on_ready);

}  // namespace postern
