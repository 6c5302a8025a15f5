#pragma once

#include "config/config.h"
#include "operations/init/init.h"
#include "query/catalog/catalog.h"

// The ways in which initDeployment writes a first config. Each is given a folder that exists and
// has no config, and returns what initDeployment returns.
namespace postern {

constexpr std::string_view kBase44Scheme = "base44:";

Result<std::string> initFromBase44(const Deployment& deployment, const InitRequest& request);

/// Starts from a mirrored source, with or without a built-in app.
Result<std::string> initFromAirtable(Deployment& deployment, const Actor& actor,
                                     const InitRequest& request);

/// Returns the path of the config, as messages show it.
inline Path configPath(const Deployment& deployment) {
  return (deployment.folder() / kConfigName).lexically_normal();
}

/// Says that a starter config was written for this catalog, and what to do next.
std::string starterSummary(const Deployment& deployment, const InitRequest& request,
                           const Catalog& catalog);

}  // namespace postern
