#include "base/redaction.h"
#include "cli/commands.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "sources/mirrors.h"

namespace postern {
namespace {

// Calls `visit` with the mirror of --tenant, or else with each mirror, and the tenant that owns it.
Status forEachMirror(const Options& options,
                     const std::function<Status(const TenantSource&, const std::string&)>& visit) {
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(Store* const store, deployment.state());
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(*store));
  ASSIGN_OR_RETURN(auto tenants, store->read(listTenants));
  if (!options.tenant.empty()) {
    ASSIGN_OR_RETURN(Tenant named, deployment.read(findTenant, options.tenant));
    tenants = {std::move(named)};
  }
  const std::vector<Tenant> mirrored = mirroredTenants(*live, std::move(tenants));
  if (mirrored.empty()) {
    return fail(Code::NotFound, "No enabled tenant{} has its source in Airtable.",
                options.tenant.empty() ? "" : " " + options.tenant);
  }
  for (const Tenant& tenant : mirrored) {
    const TenantSource source{options.folder, *store, *live, tenant};
    const auto owner = mirrorOwner(source);
    if (owner) {
      RETURN_IF_ERROR(visit(source, *owner));
    } else if (mirrored.size() == 1) {
      return fail(owner.error());
    } else {
      printNotice(fmt::format("Warning: tenant {}: {}", tenant.id, owner.error().message));
    }
  }
  return {};
}

}  // namespace

Status mirrorRefreshCommand(const Options& options) {
  Strings failed;
  const auto refresh = [&](const TenantSource& source, const std::string& tenant) -> Status {
    const auto report = refreshMirrorNow(source, options.full);
    if (!report) {
      printNotice(fmt::format("Tenant {}: {}", tenant, inFull(report.error())));
      failed.push_back(tenant);
      return {};
    }
    return printResult(fmt::format("Tenant {}: {} read {} in {}.", tenant,
                                   report->was_full ? "a full pass" : "an incremental pass",
                                   counted(report->records, "record"),
                                   counted(report->calls, "call")));
  };
  RETURN_IF_ERROR(forEachMirror(options, refresh));
  if (failed.empty()) return {};
  return fail(Code::Unavailable, "Not refreshed: {}.", join(failed, ", "));
}

Status mirrorStatusCommand(const Options& options) {
  std::vector<Json> rows;
  Strings notices;
  const auto add = [&](const TenantSource& source, const std::string& tenant) -> Status {
    ASSIGN_OR_RETURN(const MirrorStatus status, mirrorStatus(source));
    rows.push_back(
        {{"tenant", tenant},
         {"base", status.base},
         {"as_of", status.as_of ? Json(formatTime(*status.as_of)) : Json()},
         {"full_as_of", status.full_as_of ? Json(formatTime(*status.full_as_of)) : Json()},
         {"refreshing", status.is_refreshing},
         {"calls", status.calls},
         {"monthly_calls", status.monthly_calls},
         {"fault", textOrNull(status.fault)},
         {"left_out", status.misfits}});
    if (!status.fault.empty())
      notices.push_back(fmt::format("Tenant {}: failed at {}", tenant, status.fault));
    for (const std::string& misfit : status.misfits)
      notices.push_back(fmt::format("Tenant {}: left out of {}.", tenant, printable(misfit)));
    return {};
  };
  RETURN_IF_ERROR(forEachMirror(options, add));
  RETURN_IF_ERROR(printListing(
      rows, {"tenant", "base", "as_of", "full_as_of", "refreshing", "calls", "monthly_calls"},
      options.json));
  if (!options.json && !notices.empty()) printNotice(join(notices, "\n"));
  return {};
}

Status mirrorProposeCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Config config, readConfig(options.folder));
  if (!driverFor(options.name).isMirrored())
    return fail(Code::BadRequest, "Name a base, as airtable:BASE_ID.");
  if (config.surface.airtable.schema.empty()) {
    return fail(Code::InvalidConfig,
                R"(A mapping needs tables to fill. Add "airtable": {{"schema": "schema.sql"}}.)");
  }
  ASSIGN_OR_RETURN(const auto store, deploymentOf(options).openState());
  ASSIGN_OR_RETURN(const MappingSuggestion suggestion,
                   suggestMapping(config, *store, options.name));
  printNotice(fmt::format(
      R"(A guess, with {} marked CHECK. Put it in "airtable", as "tenants": {{"ID": ...}}.)",
      counted(suggestion.doubts, "doubt")));
  return printResult("{\n" + suggestion.text + "}");
}

}  // namespace postern
