#include "operations/publish/candidate.h"

#include "identity/accounts/accounts.h"
#include "operations/draft.h"
#include "operations/tenant_sources.h"

namespace postern {
namespace {

Status checkTenants(const Candidate& candidate, const Path& folder) {
  const Draft& draft = candidate.draft;
  const std::vector<Tenant>& tenants = candidate.tenants;
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  // One tenant's outage must not keep the owner from closing something.
  const bool is_known = candidate.live && candidate.live->surface().source == draft.surface.source;
  if (Status free = checkSourceIsFree(draft.surface.source, tenants, folder);
      !free && !(is_known && free.error().code == Code::Unavailable)) {
    return free;
  }
  return checkSharing(*publication, tenants);
}

}  // namespace

Result<Candidate> prepareCandidate(Deployment& deployment, int64_t restores) {
  Candidate candidate;
  if (restores == 0) {
    ASSIGN_OR_RETURN(candidate.draft, compileDraft(deployment));
  }
  RETURN_IF_ERROR(deployment.read([&](Transaction& reading) -> Status {
    if (restores != 0) {
      ASSIGN_OR_RETURN(candidate.draft, storedDraft(reading, restores));
    }
    ASSIGN_OR_RETURN(candidate.tenants, listTenants(reading));
    ASSIGN_OR_RETURN(candidate.live, livePublication(reading));
    const Publication* live = candidate.live.get();
    ASSIGN_OR_RETURN(candidate.impact,
                     impactOf(reading, live, candidate.draft, systemClock().now()));
    return {};
  }));
  RETURN_IF_ERROR(checkTenants(candidate, deployment.folder()));
  return candidate;
}

Result<Candidate> compareConfigs(Deployment& deployment, Deployment& other) {
  Candidate candidate;
  ASSIGN_OR_RETURN(candidate.draft, compileDraft(deployment));
  ASSIGN_OR_RETURN(const Draft before, compileDraft(other));
  ASSIGN_OR_RETURN(candidate.impact, impactBetween(before, candidate.draft));
  return candidate;
}

}  // namespace postern
