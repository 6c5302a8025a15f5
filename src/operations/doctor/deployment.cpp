#include "operations/doctor/deployment.h"

#include "audit/links.h"
#include "cli/airtable_setup.h"
#include "cli/deployment.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "config/diff/diff.h"
#include "config/history.h"
#include "db/postgres/url.h"
#include "operations/doctor/migration.h"
#include "sources/postgres/checkup.h"
#include "sources/sources.h"

namespace postern {
namespace {

// What the state holds that the checks need.
struct Standing {
  PublicationPtr live;
  std::vector<Tenant> tenants;
  std::vector<User> users;
  Strings nodes;
};

Result<Standing> readStanding(Transaction& reading) {
  Standing standing;
  ASSIGN_OR_RETURN(standing.live, livePublication(reading));
  ASSIGN_OR_RETURN(standing.tenants, listTenants(reading));
  ASSIGN_OR_RETURN(standing.users, listUsers(reading));
  ASSIGN_OR_RETURN(standing.nodes, loadUserList(reading));
  return standing;
}

Result<Standing> checkState(const Path& folder, Findings& findings) {
  ASSIGN_OR_RETURN(const auto store, openState(folder));
  RETURN_IF_ERROR(store->write([](Transaction& writing) {
    return writing.execute("UPDATE revision SET number = number", {});
  }));
  ASSIGN_OR_RETURN(Standing standing, store->read(readStanding));
  if (!store->isShared()) {
    findings.sound("state", "It is in SQLite, for one machine, and can be written.");
    return standing;
  }
  findings.sound(
      "state",
      fmt::format("It is in PostgreSQL and can be written. The trail has {}: {}.",
                  counted(std::ssize(standing.nodes), "node"), join(standing.nodes, ", ")));
  if (standing.live && standing.live->settings().url.empty()) {
    findings.warning(
        "state",
        "No public address is published, and a token works only at the address that issued it.",
        R"(Set "url" and publish, or give every node the same --url.)");
  }
  return standing;
}

void checkEnforcement(const Publication& live, const Tenant& tenant, const Path& folder,
                      Findings& findings) {
  const Status checked = editSource(folder, live, tenant, [&](Editor& editor) {
    return checkMigrationOfSource(editor, live, findings);
  });
  if (!checked) findings.fault("migration", inFull(checked.error()), "See docs/enforcement.md.");
}

void checkSource(const Standing& standing, const Tenant& tenant, const Path& folder,
                 Findings& findings) {
  const Surface& surface = standing.live->surface();
  const std::string& url = standing.live->sourceOf(tenant);
  if (isAirtableUrl(url)) return checkAirtableSource(folder, *standing.live, tenant, findings);
  const std::string whose = fmt::format("The source of tenant {}", tenant.id);
  const auto catalog = readSourceCatalog(url, folder, schemaChoiceOf(surface.catalog));
  if (!catalog) {
    return findings.fault(
        "source", fmt::format("{} cannot be read. {}", whose, inFull(catalog.error())),
        fmt::format("Check that {} is right and can be reached from here.", withoutPassword(url)));
  }
  if (const Strings unlike = driftFrom(surface.catalog, *catalog); !unlike.empty()) {
    return findings.fault(
        "source",
        fmt::format("{} differs from what was published in: {}.", whose, join(unlike, ", ")),
        "Bring the database up to date, or run \"postern publish\".");
  }
  findings.sound("source", whose + " has what was published.");
  if (catalog->dialect != Dialect::Postgres) return;
  checkEnforcement(*standing.live, tenant, folder, findings);
  std::vector<User> users = standing.users;
  std::erase_if(users, [&](const User& user) { return user.tenant != tenant.id; });
  checkPostgresSource(url, *standing.live, users, findings);
}

void checkSources(const Standing& standing, const Path& folder, Findings& findings) {
  std::map<std::string, std::string> owners;  // By a database's identity.
  for (const Tenant& tenant : standing.tenants) {
    if (!standsForSource(tenant)) continue;
    checkSource(standing, tenant, folder, findings);
    const std::string& url = standing.live->sourceOf(tenant);
    if (const auto [owner, is_new] =
            owners.emplace(sourceIdentity(url, folder).value_or(tenant.id), tenant.id);
        !is_new) {
      findings.fault(
          "source",
          fmt::format("Tenants {} and {} have the same database.", owner->second, tenant.id),
          "Disable one now, and correct the ${NAME} or the path in its source.");
    }
  }
}

}  // namespace

void checkDeployment(const Path& folder, Findings& findings) {
  const auto draft = compileDraft(folder);
  if (draft) {
    findings.sound("config", "It is valid for its source.");
    for (const std::string& warning : draft->warnings)
      findings.warning("config", warning, "Change the config, unless that is what you mean.");
  } else {
    findings.fault("config", draft.error().message, "Correct it, and run \"postern diff\".");
    if (!readConfigFile(folder)) return;
  }
  const auto standing = checkState(folder, findings);
  if (!standing) {
    return findings.fault(
        "state", inFull(standing.error()),
        R"(Check "state". Its database must be up, and its login must own or be able to create the tables.)");
  }
  if (!standing->live)
    return findings.fault("surface", "Nothing is published.", "Run \"postern publish\".");
  if (draft && !diffSurface(standing->live.get(), *draft).empty()) {
    findings.warning("surface", "The config or the schema has changes that are not published.",
                     "See \"postern diff\", and publish.");
  } else {
    findings.sound("surface", fmt::format("Surface {} is live.", standing->live->number()));
  }
  checkSources(*standing, folder, findings);
}

}  // namespace postern
