#include "cli/airtable_setup.h"
#include "cli/deployment.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "surface/diff.h"
#include "surface/history.h"

namespace postern {
namespace {

struct Candidate {
  Draft draft;
  std::unique_ptr<Store> store;
  PublicationPtr live;
  std::vector<Tenant> tenants;
};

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

Result<Candidate> prepareCandidate(const Path& folder) {
  Candidate candidate;
  ASSIGN_OR_RETURN(candidate.draft, compileDraft(folder));
  ASSIGN_OR_RETURN(candidate.store, openState(folder));
  ASSIGN_OR_RETURN(candidate.live,
                   candidate.store->read([&](Transaction& reading) -> Result<PublicationPtr> {
                     ASSIGN_OR_RETURN(candidate.tenants, listTenants(reading));
                     return livePublication(reading);
                   }));
  RETURN_IF_ERROR(checkTenants(candidate, folder));
  return candidate;
}

Status prepareSources(const Candidate& candidate, const Path& folder) {
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(candidate.draft));
  for (const Tenant& tenant : candidate.tenants) {
    if (tenant.source.empty() ? tenant.id != kDefaultTenant : !tenant.enabled) continue;
    Status prepared = isAirtableUrl(publication->sourceOf(tenant))
                          ? checkTenantBase(folder, publication.get(), tenant)
                          : prepareSource(folder, *publication, tenant);
    if (prepared) continue;
    if (tenant.source.empty() || prepared.error().code == Code::NotAllowed) return prepared;
    printNotice("Warning: " + printable(prepared.error().message));
  }
  return {};
}

Status printChange(const Change& change, bool as_json) {
  if (as_json) {
    return printResult(toJson({{"entity", textOrNull(change.entity)},
                               {"subject", change.subject},
                               {"before", textOrNull(change.before)},
                               {"after", textOrNull(change.after)}}));
  }
  const bool is_edit = !change.before.empty() && !change.after.empty();
  return printResult(
      printable(fmt::format("{} {}{}{}: {}{}{}",
                            is_edit                 ? '~'
                            : change.before.empty() ? '+'
                                                    : '-',
                            change.entity, change.entity.empty() ? "" : " ", change.subject,
                            change.before, is_edit ? " -> " : "", change.after)));
}

// Says whether anything would change.
Result<bool> showChanges(const Candidate& candidate, bool as_json) {
  const std::vector<Change> changes = diffSurface(candidate.live.get(), candidate.draft);
  for (const Change& change : changes) RETURN_IF_ERROR(printChange(change, as_json));
  for (const std::string& warning : candidate.draft.warnings)
    printNotice("Warning: " + printable(warning));
  if (changes.empty()) printNotice("No changes.");
  if (candidate.live && (candidate.live->surface() != candidate.draft.surface ||
                         !hasSameSignIn(candidate.live->settings(), candidate.draft.settings))) {
    printNotice(
        "This changes the surface or the sign-in, so every connected assistant must sign in "
        "again.");
  }
  return !changes.empty();
}

}  // namespace

Status diffCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Candidate candidate, prepareCandidate(options.folder));
  RETURN_IF_ERROR(showChanges(candidate, options.json));
  return {};
}

Status reviewCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(options.folder));
  for (const std::string& warning : draft.warnings) printNotice("Warning: " + printable(warning));
  if (draft.undecided.empty()) {
    printNotice("Everything that is exposed was decided by name.");
    return {};
  }
  std::vector<Json> rows;
  for (const std::string& name : draft.undecided) {
    rows.push_back(
        {{"entity", name}, {"operations", draft.surface.exposures.at(name).everyone.operations}});
  }
  RETURN_IF_ERROR(printListing(rows, {"entity", "operations"}, options.json));
  return fail(
      Code::NotAllowed,
      R"(These are exposed by "default_operations" alone. Give each its own "operations".)");
}

Status publishCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Candidate candidate, prepareCandidate(options.folder));
  ASSIGN_OR_RETURN(const bool has_changes, showChanges(candidate, false));
  const Draft& draft = candidate.draft;
  Strings newly_open = draft.undecided;
  std::erase_if(newly_open, [&](const std::string& name) {
    return candidate.live && candidate.live->surface().exposures.contains(name) &&
           candidate.live->surface().exposures.at(name) == draft.surface.exposures.at(name);
  });
  if (!options.yes && !newly_open.empty()) {
    return fail(
        Code::NotAllowed,
        R"(Not published: only "default_operations" exposes {}. Give each its own "operations", or accept that with --yes.)",
        printable(join(newly_open, ", ")));
  }
  // The first publish ends nobody's connection and widens nobody's access.
  if (!options.yes && has_changes && candidate.live && !confirm("Publish?"))
    return fail(Code::NotAllowed, "Not published.");
  RETURN_IF_ERROR(prepareSources(candidate, options.folder));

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
        return publishDraft(writing, draft, systemClock().now());
      }));
  printNotice(fmt::format("Surface {} is live, with {}.", published->number(),
                          counted(std::ssize(draft.surface.tools), "tool")));
  return dropUnwantedMirrors(options.folder);
}

}  // namespace postern
