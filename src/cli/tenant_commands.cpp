#include "cli/deployment.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "postgres/url.h"
#include "source/sources.h"
#include "surface/history.h"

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
  const auto config = readConfig(options.folder);
  SchemaChoice choice = config ? config->schema_choice : SchemaChoice();
  if (live != nullptr) choice = schemaChoiceOf(live->surface().catalog);
  ASSIGN_OR_RETURN(const Catalog catalog,
                   readSourceCatalog(options.source, options.folder, choice));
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
  if (live != nullptr) warnOfDrift(catalog, live->surface().catalog);
  if (live != nullptr)
    RETURN_IF_ERROR(prepareSource(options.folder, *live, {options.name, options.source}));
  warnOfPassword(options.source);
  return {};
}

Status switchTenant(const Options& options, bool enabled) {
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    RETURN_IF_ERROR(setTenantEnabled(writing, options.name, enabled));
    return auditChange(writing, enabled ? "tenant-enable" : "tenant-disable", options.name);
  }));
  printNotice(fmt::format("Tenant {} is {}.", options.name, enabled ? "enabled" : "disabled"));
  return {};
}

}  // namespace

Status tenantAddCommand(const Options& options) {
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
  ASSIGN_OR_RETURN(const auto tenants, withState(options, Access::Read, listTenants));
  std::vector<Json> rows;
  for (const Tenant& tenant : tenants) {
    rows.push_back({{"id", tenant.id},
                    {"enabled", tenant.enabled},
                    {"shared", tenant.shares_source},
                    {"source", textOrNull(withoutPassword(tenant.source))}});
  }
  return printListing(rows, {"id", "enabled", "shared", "source"}, options.json);
}

Status tenantDisableCommand(const Options& options) { return switchTenant(options, false); }

Status tenantEnableCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ASSIGN_OR_RETURN(const Tenant tenant, store->read([&](Transaction& reading) {
    return findTenant(reading, options.name);
  }));
  ASSIGN_OR_RETURN(const PublicationPtr live,
                   store->read([](Transaction& reading) { return livePublication(reading); }));
  // Publish passes over a disabled tenant's database.
  if (live && !tenant.source.empty()) {
    Status prepared = prepareSource(options.folder, *live, tenant);
    if (!prepared && prepared.error().code == Code::NotAllowed) return prepared;
    if (!prepared) printNotice("Warning: " + printable(prepared.error().message));
  }
  return switchTenant(options, true);
}

}  // namespace postern
