#include "audit/chain.h"
#include "cli/airtable_setup.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "operations/publish/candidate.h"
#include "operations/publish/publishing.h"
#include "operations/publish/review.h"
#include "sources/sources.h"

namespace postern {
namespace {

// A rollback needs no new table, and must not depend on a config that may be the very trouble.
Status prepareSources(const Candidate& candidate, const Path& folder, bool is_rollback) {
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(candidate.draft));
  const auto prepare = is_rollback ? fitSource : prepareSource;
  for (const Tenant& tenant : candidate.tenants) {
    if (!standsForSource(tenant)) continue;
    Status prepared = isAirtableUrl(publication->sourceOf(tenant))
                          ? checkTenantBase(folder, publication.get(), tenant)
                          : prepare(folder, *publication, tenant);
    if (prepared) continue;
    if (tenant.source.empty() || prepared.error().code == Code::NotAllowed) return prepared;
    printNotice("Warning: " + printable(prepared.error().message));
  }
  return {};
}

// What the live surface exposes in the same way was accepted then.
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

// Asked before anything is changed in a source. The publish itself asks again.
Status checkAdmitted(const Candidate& candidate, const Attribution& by) {
  const auto admitted = candidate.store->read([&](Transaction& reading) {
    return admitDraft(reading, candidate.live.get(), candidate.draft, by);
  });
  if (admitted) return {};
  if (admitted.error().code == Code::NotAllowed) {
    AuditRecord record{.event = by.restores == 0 ? "publish" : "rollback",
                       .time = systemClock().now(),
                       .auth = "cli",
                       .by = by.author,
                       .reason = by.reason};
    record.setRefusal(admitted.error());
    RETURN_IF_ERROR(
        candidate.store->write([&](Transaction& writing) { return appendAudit(writing, record); }));
  }
  return fail(admitted.error());
}

// The source may have moved on since that publish. Calls fail closed, so this only warns.
void warnOfLostSchema(const Surface& surface, const Path& folder) {
  if (isAirtableUrl(surface.source)) return;
  const auto actual = readSourceCatalog(surface.source, folder, schemaChoiceOf(surface.catalog));
  const Strings unlike = actual ? driftFrom(surface.catalog, *actual) : Strings();
  if (!actual)
    printNotice("Warning: its source cannot be read. " + printable(actual.error().message));
  if (!unlike.empty())
    printNotice(
        printable(fmt::format("Warning: the source now lacks these, or has them otherwise, so "
                              "calls that need them will be refused: {}.",
                              join(unlike, ", "))));
}

Status makeLive(const Options& options, int64_t restores) {
  ASSIGN_OR_RETURN(const Candidate candidate, prepareCandidate(options.folder, restores));
  const Draft& draft = candidate.draft;
  RETURN_IF_ERROR(printImpact(candidate.impact, draft.warnings, options));
  if (restores != 0) warnOfLostSchema(draft.surface, options.folder);
  ASSIGN_OR_RETURN(Attribution by, candidate.store->read([&](Transaction& reading) {
    return attributionOf(reading, options);
  }));
  by.restores = restores;
  RETURN_IF_ERROR(checkAdmitted(candidate, by));
  if (!options.yes && restores == 0) RETURN_IF_ERROR(checkDefaultsAccepted(candidate));
  // The first publish ends nobody's connection and widens nobody's access.
  if (!options.yes && !candidate.impact.changes.empty() && candidate.live && !confirm("Publish?"))
    return fail(Code::NotAllowed, "Not published.");
  RETURN_IF_ERROR(prepareSources(candidate, options.folder, restores != 0));

  ASSIGN_OR_RETURN(
      const PublicationPtr published,
      candidate.store->write([&](Transaction& writing) -> Result<PublicationPtr> {
        ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing, candidate.live));
        if (live != candidate.live) {
          return fail(
              Code::Conflict,
              "Not published: someone else has just published. Run it again to see the new diff.");
        }
        RETURN_IF_ERROR(checkNoTenantSince(writing, candidate.tenants));
        return publishIfAdmitted(writing, draft, by, systemClock().now());
      }));
  printNotice(fmt::format("Surface {} is live, with {}.", published->number(),
                          counted(std::ssize(draft.surface.tools), "tool")));
  if (draft.settings.governance.governed &&
      !(candidate.live && candidate.live->settings().governance.governed)) {
    printNotice(
        "Governed mode starts here. From now on a publish needs a change request and two admins, "
        "who are made with \"postern admin add NAME --all-tenants\".");
  }
  return dropUnwantedMirrors(options.folder);
}

Result<Impact> impactAgainstFolder(const Path& folder, const Draft& draft) {
  ASSIGN_OR_RETURN(const Draft other, compileDraft(folder));
  ASSIGN_OR_RETURN(const PublicationPtr before, publicationOf(other));
  return impactBetween(before.get(), other.inventory, draft);
}

Status printPastChanges(Transaction& reading, const Options& options) {
  ASSIGN_OR_RETURN(const Draft after, storedDraft(reading, options.publication));
  if (options.publication == 1) return printImpact(impactBetween(nullptr, {}, after), {}, options);
  ASSIGN_OR_RETURN(const Draft before, storedDraft(reading, options.publication - 1));
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(before));
  const Impact impact = impactBetween(publication.get(), before.inventory, after);
  return options.markdown ? printImpact(impact, {}, options)
                          : printChanges(impact.changes, options);
}

}  // namespace

Status diffCommand(const Options& options) {
  Candidate candidate;
  if (options.against.empty()) {
    ASSIGN_OR_RETURN(candidate, prepareCandidate(options.folder));
  } else {
    ASSIGN_OR_RETURN(candidate.draft, compileDraft(options.folder));
    ASSIGN_OR_RETURN(candidate.impact, impactAgainstFolder(options.against, candidate.draft));
  }
  const Impact& impact = candidate.impact;
  RETURN_IF_ERROR(printImpact(impact, candidate.draft.warnings, options));
  if (options.fail_on == "widening" && impact.widenings() > 0)
    return fail(Code::NotAllowed, "This widens access, or cannot be proved not to.");
  if (options.fail_on == "change" && !impact.changes.empty())
    return fail(Code::NotAllowed, "There are changes.");
  return {};
}

Status publishCommand(const Options& options) { return makeLive(options, 0); }

Status rollbackCommand(const Options& options) {
  RETURN_IF_ERROR(makeLive(options, options.publication));
  printNotice(
      "The config is as it was. Revert it too, or the next publish will bring its changes back.");
  return {};
}

Status historyCommand(const Options& options) {
  if (options.markdown && options.publication == 0)
    return fail(Code::BadRequest, "--markdown goes with a publish's NUMBER.");
  return withState(options, Access::Read, [&](Transaction& reading) -> Status {
    if (options.publication != 0) return printPastChanges(reading, options);
    ASSIGN_OR_RETURN(const auto history, listPublications(reading));
    const auto number_or_null = [](int64_t number) { return number == 0 ? Json() : Json(number); };
    std::vector<Json> rows;
    for (const HistoryEntry& entry : history) {
      const Attribution& by = entry.by;
      rows.push_back({{"number", entry.number},
                      {"time", formatTime(entry.time)},
                      {"author", by.author},
                      {"approver", textOrNull(by.approver)},
                      {"request", number_or_null(by.request)},
                      {"restores", number_or_null(by.restores)},
                      {"ended_tokens", entry.ended_tokens},
                      {"reason", textOrNull(by.reason)}});
    }
    return printListing(
        rows,
        {"number", "time", "author", "approver", "request", "restores", "ended_tokens", "reason"},
        options.json);
  });
}

}  // namespace postern
