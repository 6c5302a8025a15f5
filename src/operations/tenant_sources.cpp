#include "operations/tenant_sources.h"

#include "base/redaction.h"
#include "identity/accounts/accounts.h"
#include "operations/base44/definition.h"
#include "sources/mirrors.h"
#include "sources/sources.h"

namespace postern {

Status checkSourceIsFree(const std::string& url, const std::vector<Tenant>& tenants,
                         const Path& folder) {
  ASSIGN_OR_RETURN(const std::string identity, sourceIdentity(url, folder));
  for (const Tenant& tenant : tenants) {
    if (tenant.source.empty()) continue;
    const auto theirs = sourceIdentity(tenant.source, folder);
    if (!theirs && tenant.enabled) {
      return fail(
          {Code::Unavailable,
           fmt::format(
               "The source of tenant {} cannot be reached, to see that it is another database. "
               "Bring it back, or disable that tenant. {}",
               tenant.id, theirs.error().message),
           theirs.error().detail});
    }
    if (theirs && *theirs == identity) {
      return fail(Code::Conflict,
                  "{} is the source of tenant {}. Give each tenant its own, or share the config's "
                  "source with "
                  "\"tenant add ID --shared\" and tenant rules.",
                  withoutPassword(url), tenant.id);
    }
  }
  return {};
}

Status checkNoTenantSince(Transaction& writing, const std::vector<Tenant>& checked) {
  ASSIGN_OR_RETURN(const auto tenants, listTenants(writing));
  if (tenants.size() == checked.size()) return {};  // A tenant is never removed.
  return fail(Code::Conflict, "Someone else has just added a tenant. Run this again.");
}

Status checkSharing(const Publication& publication, const std::vector<Tenant>& tenants) {
  if (std::none_of(tenants.begin(), tenants.end(),
                   [](const Tenant& tenant) { return tenant.shares_source; }))
    return {};
  if (!publication.settings().shared_sources) {
    return fail(Code::NotAllowed, "{}", kSharingForbidden);
  }
  if (publication.unfitForSharing().empty()) return {};
  return fail(
      Code::NotAllowed, "Tenants that share a source would see each other's rows in: {}.\n{}",
      join(publication.unfitForSharing(), ", "),
      R"(Give each a rule, such as "tenant": {"org_id": "{{user.tenant}}"}, or mark it "tenant": "rls" or "common", and publish.)");
}

Status fitSource(Deployment& deployment, const Publication& publication, const Tenant& tenant) {
  ASSIGN_OR_RETURN(Store* const state, deployment.state());
  Findings warnings;
  Status prepared =
      prepareTenantSource({deployment.folder(), *state, publication, tenant}, warnings);
  for (const Finding& warning : warnings.all) deployment.warn(warning.text + " " + warning.fix);
  return prepared;
}

Status prepareSource(Deployment& deployment, const Publication& publication, const Tenant& tenant) {
  if (!driverFor(publication.sourceOf(tenant)).isMirrored())
    RETURN_IF_ERROR(keepBase44Tables(deployment.folder(), tenant.source));
  return fitSource(deployment, publication, tenant);
}

Status dropUnwantedMirrors(Deployment& deployment) {
  ASSIGN_OR_RETURN(Store* const state, deployment.state());
  return sweepMirrors(deployment.folder(), *state);
}

}  // namespace postern
