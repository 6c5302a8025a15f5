#pragma once

#include "cli/deployment.h"
#include "operations/init/built_in_apps.h"

// TRANSITIONAL: use operations/init/built_in_apps.h.
namespace postern {

inline Status addTenantOfApp(Options options) {
  const std::string app = std::exchange(options.app, {});
  return addTenantWithAppDatabase(deploymentOf(options), app, options.source,
                                  [&] { return tenantAddCommand(options); });
}

}  // namespace postern
