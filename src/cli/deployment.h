#pragma once

#include <memory>

#include "cli/commands.h"
#include "config/compiler.h"
#include "identity/accounts/accounts.h"
#include "query/policy/publication.h"
#include "state/store.h"

// What commands need from a deployment's folder.
namespace postern {

/// Opens the state that the config names. While the config has a mistake, it says so and opens the
/// state last used, so that serving and revoking never wait for a fix.
Result<std::unique_ptr<Store>> openState(const Path& folder);

/// The URL of the state that `openState` would open.
Result<std::string> stateUrlOf(const Path& folder);

/// Opens the state and runs `work` in one transaction.
template <typename Work>
std::invoke_result_t<Work, Transaction&> withState(const Options& options, Access access,
                                                   const Work& work) {
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  return access == Access::Read ? store->read(work) : store->write(work);
}

inline std::string tenantOf(const Options& options) {
  return options.tenant.empty() ? std::string(kDefaultTenant) : options.tenant;
}

/// Picks one tenant for each source in use: "default" for the config's own, and each enabled
/// tenant that has another.
inline bool standsForSource(const Tenant& tenant) {
  return tenant.source.empty() ? tenant.id == kDefaultTenant : tenant.enabled;
}

/// Says so if a password is written in a URL that is about to be stored.
void warnOfPassword(const std::string& url);

/// The config applied to its source as that is now.
Result<Draft> compileDraft(const Path& folder);

/// Refuses if the source of `url` is one that a tenant already has for its own. It connects
/// to each, so call it outside a transaction.
Status checkSourceIsFree(const std::string& url, const std::vector<Tenant>& tenants,
                         const Path& folder);

/// Refuses if a tenant has been added since `checked` was listed.
Status checkNoTenantSince(Transaction& writing, const std::vector<Tenant>& checked);

constexpr std::string_view kSharingForbidden =
    R"(Tenants cannot share a source while "shared_sources" is false.)";

/// Refuses if tenants share a source and this publication cannot keep them apart.
Status checkSharing(const Publication& publication, const std::vector<Tenant>& tenants);

/// Adds a change that the operator made to the trail.
Status auditChange(Transaction& writing, std::string event, std::string tenant,
                   std::string user = {}, std::string client = {});

}  // namespace postern
