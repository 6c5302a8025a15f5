#pragma once

#include "audit/chain.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "config/diff/diff.h"
#include "identity/accounts/accounts.h"
#include "operations/deployment.h"
#include "operations/publish/draft.h"
#include "operations/tenant_sources.h"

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
Status printChanges(const Differences& changes, const Options& options);

// What follows goes when the last command has moved to deploymentOf.

inline Result<std::unique_ptr<Store>> openState(const Path& folder) {
  return Deployment(folder, printNotice).openState();
}

inline Result<std::string> stateUrlOf(const Path& folder) {
  return Deployment(folder, printNotice).stateUrl();
}

template <typename Work>
std::invoke_result_t<Work, Transaction&> withState(const Options& options, Access access,
                                                   const Work& work) {
  Deployment deployment = deploymentOf(options);
  return access == Access::Read ? deployment.read(work) : deployment.write(work);
}

inline void warnOfPassword(const std::string& url) {
  Deployment("", printNotice).warnOfPassword(url);
}

inline Result<Draft> compileDraft(const Path& folder) {
  Deployment deployment(folder, printNotice);
  return compileDraft(deployment);
}

inline Status auditChange(Transaction& writing, std::string event, std::string tenant,
                          std::string user = {}, std::string client = {}) {
  return appendAudit(writing, {.event = std::move(event),
                               .time = systemClock().now(),
                               .tenant = std::move(tenant),
                               .user = std::move(user),
                               .auth = "cli",
                               .client = std::move(client)});
}

}  // namespace postern
