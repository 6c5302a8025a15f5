#include "cli/deployment.h"
#include "cli/terminal.h"
#include "surface/history.h"

namespace postern {
namespace {

// A tenant's database may lag behind a migration, so this warns and does not refuse.
void warnOfDrift(const Catalog& theirs, const Catalog& published) {
  Strings unlike;
  for (const auto& [name, entity] : published.entities) {
    const Entity* own = theirs.find(name);
    if (own == nullptr) {
      unlike.push_back(name);
      continue;
    }
    for (const Field& field : entity.fields) {
      const Field* same = own->field(field.name);
      if (same == nullptr || !same->hasTypeOf(field)) unlike.push_back(name + "." + field.name);
    }
  }
  if (unlike.empty()) return;
  printNotice(printable(
      fmt::format("Warning: these are missing or have another type in this source, so calls "
                  "that need them will be refused: {}.",
                  join(unlike, ", "))));
}

Status checkOwnSource(Transaction& reading, const Options& options, const Publication* live) {
  ASSIGN_OR_RETURN(const Catalog catalog, readSourceCatalog(options.source, options.folder));
  ASSIGN_OR_RETURN(auto tenants, listTenants(reading));
  if (live != nullptr) tenants.push_back({std::string(kDefaultTenant), live->surface().source});
  if (const auto config = readConfigFile(options.folder)) {
    tenants.push_back({std::string(kDefaultTenant), textMember(config->root, "source")});
  }
  RETURN_IF_ERROR(checkSourceIsFree(options.source, tenants, options.folder));
  if (live != nullptr) warnOfDrift(catalog, live->surface().catalog);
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
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
    if (!options.source.empty()) RETURN_IF_ERROR(checkOwnSource(writing, options, live.get()));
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
                    {"source", textOrNull(tenant.source)}});
  }
  return printListing(rows, {"id", "enabled", "shared", "source"}, options.json);
}

Status tenantDisableCommand(const Options& options) { return switchTenant(options, false); }
Status tenantEnableCommand(const Options& options) { return switchTenant(options, true); }

}  // namespace postern
