#include "operations/publish/candidate.h"

#include "cli/people.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "operations/publish/global_admins.h"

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

std::string changeLine(const Difference& change) {
  const bool is_edit = !change.before.empty() && !change.after.empty();
  const char sign = is_edit ? '~' : change.before.empty() ? '+' : '-';
  return printable(fmt::format(
      "{} {}{}{}: {}{}{}  [{}{}]", sign, change.entity, change.entity.empty() ? "" : " ",
      change.subject, change.before, is_edit ? " -> " : "", change.after, change.effect(),
      change.kind == "drift" || change.kind == "schema" ? ", schema" : ""));
}

}  // namespace

Result<Candidate> prepareCandidate(const Path& folder, int64_t restores) {
  Candidate candidate;
  if (restores == 0) {
    ASSIGN_OR_RETURN(candidate.draft, compileDraft(folder));
  }
  ASSIGN_OR_RETURN(candidate.store, openState(folder));
  RETURN_IF_ERROR(candidate.store->read([&](Transaction& reading) -> Status {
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
  RETURN_IF_ERROR(checkTenants(candidate, folder));
  return candidate;
}

Status printChanges(const Differences& changes, const Options& options) {
  for (const Difference& change : changes)
    RETURN_IF_ERROR(printResult(options.json ? toJson(changeAsJson(change)) : changeLine(change)));
  return {};
}

Status printImpact(const Impact& impact, const Strings& warnings, const Options& options) {
  if (options.markdown) return printResult(impact.markdown(warnings));
  RETURN_IF_ERROR(printChanges(impact.changes, options));
  for (const std::string& drift : impact.unseen_drift)
    printNotice("Schema drift: " + printable(drift));
  for (const std::string& warning : warnings) printNotice("Warning: " + printable(warning));
  printNotice(impact.summary());
  return {};
}

Result<Attribution> attributionOf(Transaction& reading, const Options& options) {
  ASSIGN_OR_RETURN(const AdminAct act, actAtTerminal(options));
  Attribution by{act.by, act.reason};
  if (options.as_user.empty()) return by;
  ASSIGN_OR_RETURN(const Caller person, callerNamed(reading, options.as_user, options.tenant));
  by.author = globalAdminName(person);
  return by;
}

}  // namespace postern
