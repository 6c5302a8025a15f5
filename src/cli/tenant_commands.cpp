#include "cli/airtable_setup.h"
#include "cli/built_in_apps.h"
#include "cli/deployment.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "config/history.h"
#include "db/postgres/url.h"
#include "identity/accounts/tenant_hosts.h"
#include "operations/base44/definition.h"
#include "sources/sources.h"

namespace postern {
namespace {

// A tenant's database may lag behind a migration, so this warns and does not refuse.
void warnOfDrift(const Catalog& theirs, const Catalog& published) {
  const Strings unlike = driftFrom(published, theirs);
  if (unlike.empty()) return;
  printNotice(
      printable(fmt::format("Warning: these are missing or different in this source, so calls "
                            "that need them will be refused: {}.",
                            join(unlike, ", "))));
}

Status checkOwnSource(const Options& options, std::vector<Tenant> tenants,
                      const Publication* live) {
  RETURN_IF_ERROR(keepBase44Tables(options.folder, options.source));
  const auto config = readConfig(options.folder);
  SchemaChoice choice = config ? config->schema_choice : SchemaChoice();
  if (live != nullptr) choice = schemaChoiceOf(live->surface().catalog);
  const bool is_base = isAirtableUrl(options.source);
  ASSIGN_OR_RETURN(
      const Catalog catalog,
      is_base ? Result<Catalog>() : readSourceCatalog(options.source, options.folder, choice));
  if (live != nullptr) {
    if (catalog.dialect != live->surface().catalog.dialect)
      return fail(Code::NotAllowed,
                  "A tenant's source must be the same kind of database as the config's.");
    tenants.push_back({std::string(kDefaultTenant), live->surface().source});
  }
  if (const auto file = readConfigFile(options.folder))
    tenants.push_back(
        {std::string(kDefaultTenant), textMember(file->root, "source"), false, live == nullptr});
  RETURN_IF_ERROR(checkSourceIsFree(options.source, tenants, options.folder));
  if (is_base) return checkTenantBase(options.folder, live, {options.name, options.source});
  if (live != nullptr) warnOfDrift(catalog, live->surface().catalog);
  if (live != nullptr)
    RETURN_IF_ERROR(prepareSource(options.folder, *live, {options.name, options.source}));
  warnOfPassword(options.source);
  return {};
}

std::string hostsText(const Strings& hosts) { return hosts.empty() ? "any" : join(hosts, " "); }

}  // namespace

Status tenantAddCommand(const Options& options) {
  if (!options.app.empty()) return addTenantOfApp(options);
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ASSIGN_OR_RETURN(const auto others, store->read(listTenants));
  ASSIGN_OR_RETURN(const PublicationPtr checked,
                   store->read([](Transaction& reading) { return livePublication(reading); }));
  if (!options.source.empty()) RETURN_IF_ERROR(checkOwnSource(options, others, checked.get()));
  RETURN_IF_ERROR(store->write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing, checked));
    if (live != checked)
      return fail(Code::Conflict, "Someone else has just published. Run this again.");
    if (!options.source.empty()) RETURN_IF_ERROR(checkNoTenantSince(writing, others));
    RETURN_IF_ERROR(addTenant(writing, options.name, options.source, systemClock().now()));
    if (options.source.empty() && live) {
      ASSIGN_OR_RETURN(const auto tenants, listTenants(writing));
      RETURN_IF_ERROR(checkSharing(*live, tenants));
    } else if (const auto config = readConfigFile(options.folder);
               options.source.empty() && config &&
               member(config->root, "shared_sources") == false) {
      return fail(Code::NotAllowed, "{}", kSharingForbidden);
    }
    return auditChange(writing, "tenant-add", options.name);
  }));
  printNotice(
      fmt::format("Added tenant {0}. Give it people with \"postern user add NAME --tenant {0}\".",
                  options.name));
  return {};
}

Status tenantListCommand(const Options& options) {
  std::vector<Json> rows;
  RETURN_IF_ERROR(withState(options, Access::Read, [&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
    for (const Tenant& tenant : tenants) {
      ASSIGN_OR_RETURN(const Strings hosts, tenantHosts(reading, tenant.id));
      rows.push_back({{"id", tenant.id},
                      {"enabled", tenant.enabled},
                      {"shared", tenant.shares_source},
                      {"hosts", options.json ? (hosts.empty() ? Json() : Json(hosts))
                                             : Json(hostsText(hosts))},
                      {"source", textOrNull(withoutPassword(tenant.source))}});
    }
    return {};
  }));
  return printListing(rows, {"id", "enabled", "shared", "hosts", "source"}, options.json);
}

Status tenantHostsCommand(const Options& options) {
  if (options.ids.empty()) {
    ASSIGN_OR_RETURN(const Strings hosts,
                     withState(options, Access::Read, [&](Transaction& reading) {
                       return tenantHosts(reading, options.name);
                     }));
    return printResult(hostsText(hosts));
  }
  ASSIGN_OR_RETURN(const Strings hosts, readHostEntries(options.ids));
  PublicationPtr live;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(live, livePublication(writing));
    RETURN_IF_ERROR(setTenantHosts(writing, options.name, hosts));
    return auditChange(writing, "tenant-hosts", options.name);
  }));
  if (hosts.empty()) {
    printNotice(fmt::format("Tenant {} admits any assistant.", options.name));
    return {};
  }
  printNotice(fmt::format("Tenant {} admits only: {}.", options.name, hostsText(hosts)));
  if (!hostsAdmit(hosts, {.is_service = true}))
    printNotice(
        R"(Its API keys and client credentials prove no host. To admit them, add "keys" or client:ID.)");
  if (live && live->settings().auth.provider.issuesTokens() &&
      !live->settings().auth.provider.isSupabase())
    printNotice(
        "An outside issuer's tokens prove no host either, so only document:NAME and client:ID "
        "admit them.");
  return {};
}

}  // namespace postern
