#include "operations/publish/publish.h"

#include "audit/chain.h"
#include "base/text.h"
#include "identity/accounts/accounts.h"
#include "operations/publish/review.h"
#include "operations/tenant_sources.h"
#include "sources/sources.h"

namespace postern {
namespace {

Status checkTenants(const Candidate& candidate, const Path& folder) {
  const Draft& draft = candidate.draft;
  const std::vector<Tenant>& tenants = candidate.tenants;
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  // One tenant's outage must not keep the owner from closing something.
  const bool is_known = candidate.live && candidate.live->surface().source == draft.surface.source;
  Status free = checkSourceIsFree(draft.surface.source, tenants, folder);
  const bool is_outage = !free && is_known && free.error().code == Code::Unavailable;
  if (!free && !is_outage) return free;
  return checkSharing(*publication, tenants);
}

// The schema may have changed since the publish that a rollback restores. Calls fail closed, so
// this only warns.
void warnOfLostSchema(const Deployment& deployment, const Surface& surface) {
  if (driverFor(surface.source).isMirrored()) return;
  const auto actual =
      readSourceCatalog(surface.source, deployment.folder(), schemaChoiceOf(surface.catalog));
  if (!actual) return deployment.warn("its source cannot be read. " + actual.error().message);
  const Strings drifted = driftFrom(surface.catalog, *actual);
  if (drifted.empty()) return;
  deployment.warn(
      fmt::format("the source now lacks these, or has them otherwise, so calls that need them will "
                  "be refused: {}.",
                  join(drifted, ", ")));
}

// Checks the approval before any source is changed, and records a refusal in the trail.
Status checkApprovalEarly(Deployment& deployment, const Candidate& candidate,
                          const Attribution& by) {
  const auto approved = deployment.read(checkApproval, candidate.live.get(), candidate.draft, by);
  if (approved) return {};
  if (approved.error().code == Code::NotAllowed) {
    AuditRecord record{.event = by.restores == 0 ? "publish" : "rollback",
                       .time = systemClock().now(),
                       .auth = "cli",
                       .by = by.author,
                       .reason = by.reason};
    record.setRefusal(approved.error());
    RETURN_IF_ERROR(deployment.write(appendAudit, record));
  }
  return fail(approved.error());
}

// Refuses what only a default exposes, unless the live surface already exposes it in the same way.
Status checkDefaultsAccepted(const Candidate& candidate) {
  const Surface& surface = candidate.draft.surface;
  Strings newly_open = exposedByDefault(candidate.draft);
  std::erase_if(newly_open, [&](const std::string& name) {
    if (!candidate.live) return false;
    const Surface& live = candidate.live->surface();
    if (surface.exposures.contains(name))
      return live.exposures.contains(name) && live.exposures.at(name) == surface.exposures.at(name);
    return std::any_of(live.agents.begin(), live.agents.end(),
                       [&](const Agent& agent) { return "agent " + agent.name == name; });
  });
  if (newly_open.empty()) return {};
  return fail(
      Code::NotAllowed,
      R"(Not published: only a default exposes {}. Give an entity its own "operations" and an agent "expose", or accept that with --yes.)",
      printable(join(newly_open, ", ")));
}

// A fault in a tenant's own source is only a warning, so that it cannot keep the owner from closing
// something.
Status prepareSources(Deployment& deployment, const Candidate& candidate, bool is_rollback) {
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(candidate.draft));
  for (const Tenant& tenant : candidate.tenants) {
    if (!standsForSource(tenant)) continue;
    Status prepared = is_rollback ? fitSource(deployment, *publication, tenant)
                                  : prepareSource(deployment, *publication, tenant);
    if (prepared) continue;
    if (tenant.source.empty() || prepared.error().code == Code::NotAllowed) return prepared;
    deployment.warn(prepared.error().message);
  }
  return {};
}

// Time has passed since the candidate was checked, so this checks again all that the state holds.
Result<PublicationPtr> commitCandidate(Transaction& writing, const Candidate& candidate,
                                       const Attribution& requested) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing, candidate.live));
  if (live != candidate.live) {
    return fail(
        Code::Conflict,
        "Not published: someone else has just published. Run it again to see the new diff.");
  }
  RETURN_IF_ERROR(checkNoTenantSince(writing, candidate.tenants));
  ASSIGN_OR_RETURN(const Attribution by,
                   checkApproval(writing, live.get(), candidate.draft, requested));
  return publishDraft(writing, candidate.draft, systemClock().now(), by);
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

Result<Published> publish(Deployment& deployment, const Actor& actor,
                          const PublishRequest& request) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  const bool is_rollback = request.restores != 0;
  ASSIGN_OR_RETURN(const Candidate candidate, prepareCandidate(deployment, request.restores));
  if (request.show) RETURN_IF_ERROR(request.show(candidate));
  if (is_rollback) warnOfLostSchema(deployment, candidate.draft.surface);

  ASSIGN_OR_RETURN(Attribution by, deployment.read(attributionOf, actor, request.author));
  by.restores = request.restores;
  RETURN_IF_ERROR(checkApprovalEarly(deployment, candidate, by));
  if (!request.accepts_defaults && !is_rollback) RETURN_IF_ERROR(checkDefaultsAccepted(candidate));
  // The first publish ends nobody's connection and widens nobody's access, so it is not confirmed.
  if (request.confirm && candidate.live && !candidate.impact.changes.empty() && !request.confirm())
    return fail(Code::NotAllowed, "Not published.");

  RETURN_IF_ERROR(prepareSources(deployment, candidate, is_rollback));
  ASSIGN_OR_RETURN(const PublicationPtr live, deployment.write(commitCandidate, candidate, by));
  const bool was_governed = candidate.live && candidate.live->settings().governance.governed;
  return Published{live, live->settings().governance.governed && !was_governed,
                   dropUnwantedMirrors(deployment)};
}

}  // namespace postern
