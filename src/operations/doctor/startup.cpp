#include <map>

#include "config/checks/checks.h"
#include "config/diff/diff.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "operations/doctor/doctor.h"
#include "operations/tenant_sources.h"
#include "sources/sources.h"

namespace postern {
namespace {

// Says what the next publish would do, or nothing if it would change nothing.
std::string outlookOfNextPublish(Deployment& deployment, const Publication& live) {
  constexpr std::string_view kRefused =
      "What is published is served as it is, but the next publish will be refused:";
  const auto config = readConfig(deployment.folder());
  if (!config) return fmt::format("{}\n{}", kRefused, config.error().message);
  // Asking for a mirrored source's schema costs a call and could delay the start, so the live
  // surface is checked instead.
  if (driverFor(config->surface.source).isMirrored()) {
    const Surface& surface = live.surface();
    std::string lines;
    for (const Omission& omission : findOmissions(surface.catalog, surface.exposures, surface))
      lines += "\n" + omission.message;
    return lines.empty() ? "" : std::string(kRefused) + lines;
  }
  const auto draft = compileDraft(deployment);
  if (!draft)
    return draft.error().code == Code::InvalidConfig
               ? fmt::format("{}\n{}", kRefused, draft.error().message)
               : "";
  if (diffSurface(&live, *draft).empty()) return "";
  return fmt::format(
      "The config or the schema has changes that are not published. \"postern diff\" shows "
      "them.{}{}",
      draft->warnings.empty() ? "" : "\nWarning: ", join(draft->warnings, "\nWarning: "));
}

// A migration of an earlier release or of another surface may let a token do more than is
// published. This connects only if tokens reach a database that can have a migration.
Status checkMigrationIsCurrent(const Path& folder, const Publication& live) {
  const Enforcement* enforcement = driverOf(live.surface().catalog).enforcement();
  if (enforcement == nullptr || !live.settings().auth.tokens_reach_database) return {};
  return editSource(folder, live, {std::string(kDefaultTenant)},
                    [&](Editor& editor) { return enforcement->check(editor, live); });
}

// Returns what identifies a source without connecting to it.
Result<std::string> offlineIdentity(const std::string& url, const Path& folder) {
  ASSIGN_OR_RETURN(const auto file, driverFor(url).file(url, folder));
  return file ? sourceIdentity(url, folder) : expandEnvironment(url);
}

}  // namespace

Status checkTenantSourcesDiffer(Deployment& deployment) {
  ASSIGN_OR_RETURN(Store* const state, deployment.state());
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(*state));
  ASSIGN_OR_RETURN(const auto tenants, state->read(listTenants));
  std::map<std::string, std::string> owners;  // Maps a database's identity to its first tenant.
  for (const Tenant& tenant : tenants) {
    if (!standsForSource(tenant)) continue;
    const auto identity = offlineIdentity(live->sourceOf(tenant), deployment.folder());
    if (!identity) continue;  // That tenant's calls are refused, and the others can be served.
    if (const auto [owner, is_new] = owners.emplace(*identity, tenant.id); !is_new) {
      return fail(Code::Conflict,
                  "Tenants {} and {} have the same database, so each would see the other's rows. "
                  "Correct the ${{NAME}} or the path in its source, or disable one.",
                  owner->second, tenant.id);
    }
  }
  return {};
}

Result<Strings> startupNotices(Deployment& deployment) {
  ASSIGN_OR_RETURN(Store* const state, deployment.state());
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(*state));
  Strings notices = split(outlookOfNextPublish(deployment, *live), '\n');
  const Status migration = checkMigrationIsCurrent(deployment.folder(), *live);
  if (!migration && migration.error().code != Code::Unavailable)
    notices.push_back("Warning: " + migration.error().message);

  ASSIGN_OR_RETURN(const auto users, state->read(listUsers));
  const IdentityProvider& provider = live->settings().auth.provider;
  if (users.empty() && !provider.issuesTokens())
    notices.emplace_back("Nobody can sign in yet. Run \"postern user add NAME\".");
  if (const auto set = expandEnvironment(provider.client_secret + provider.publishable_key); !set)
    notices.push_back("Nobody can sign in to the pages. " + set.error().message);
  return notices;
}

}  // namespace postern
