#pragma once

#include "cli/commands.h"
#include "cli/terminal.h"
#include "config/diff/diff.h"
#include "identity/accounts/accounts.h"
#include "operations/deployment.h"
#include "operations/draft.h"

// What the commands on a deployment have in common.
namespace postern {

/// Returns the deployment of -C. Its notices go to standard error.
inline Deployment deploymentOf(const Options& options) {
  return Deployment(options.folder, printNotice);
}

inline std::string tenantOf(const Options& options) {
  return options.tenant.empty() ? std::string(kDefaultTenant) : options.tenant;
}

/// Prints one difference a line, as text or with --json as JSON.
Status printDifferences(const Differences& changes, const Options& options);

}  // namespace postern
