#include "cli/deployment.h"
#include "cli/terminal.h"
#include "config/history.h"
#include "sources/airtable/mapping_suggestion.h"
#include "sources/airtable/refresh.h"

namespace postern {
namespace {

// That of --tenant, or every one.
Result<std::vector<MirrorSpec>> chosenMirrors(const Options& options, Store& store) {
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(store));
  ASSIGN_OR_RETURN(auto tenants, store.read(listTenants));
  if (!options.tenant.empty()) {
    ASSIGN_OR_RETURN(Tenant named, store.read([&](Transaction& reading) {
      return findTenant(reading, options.tenant);
    }));
    tenants = {std::move(named)};
  }
  const std::vector<Tenant> mirrored = mirroredTenants(*live, std::move(tenants));
  if (mirrored.empty()) {
    return fail(Code::NotFound, "No enabled tenant{} has its source in Airtable.",
                options.tenant.empty() ? "" : " " + options.tenant);
  }
  std::vector<MirrorSpec> specs;
  for (const Tenant& tenant : mirrored) {
    auto spec = MirrorSpec::of(options.folder, *live, tenant);
    if (!spec && mirrored.size() == 1) return fail(spec.error());
    if (spec) specs.push_back(std::move(*spec));
    if (!spec) printNotice(fmt::format("Warning: tenant {}: {}", tenant.id, spec.error().message));
  }
  return specs;
}

}  // namespace

Status mirrorRefreshCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ASSIGN_OR_RETURN(const auto specs, chosenMirrors(options, *store));
  const RefreshOrder order{options.full ? RefreshOrder::Extent::Full : RefreshOrder::Extent::Now};
  Strings failed;
  for (const MirrorSpec& spec : specs) {
    const auto report = refreshMirror(options.folder, *store, systemClock(), spec, order);
    if (report) {
      RETURN_IF_ERROR(printResult(
          fmt::format("Tenant {}: {} read {} in {}.", spec.tenant,
                      report->was_full ? "a full pass" : "an incremental pass",
                      counted(report->records, "record"), counted(report->calls, "call"))));
      continue;
    }
    printNotice(fmt::format("Tenant {}: {}", spec.tenant, inFull(report.error())));
    failed.push_back(spec.tenant);
  }
  if (failed.empty()) return {};
  return fail(Code::Unavailable, "Not refreshed: {}.", join(failed, ", "));
}

Status mirrorStatusCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ASSIGN_OR_RETURN(const auto specs, chosenMirrors(options, *store));
  const Time now = systemClock().now();
  std::vector<Json> rows;
  Strings notices;
  for (const MirrorSpec& spec : specs) {
    ASSIGN_OR_RETURN(const BaseLedger ledger, readLedger(*store, spec.url.base, now));
    const auto stamp = readStamp(spec);
    const Strings misfits = describeMisfits(spec).value_or(Strings());
    rows.push_back({{"tenant", spec.tenant},
                    {"base", spec.url.base},
                    {"as_of", textOrNull(stamp ? formatTime(stamp->as_of) : "")},
                    {"full_as_of", textOrNull(stamp ? formatTime(stamp->full_as_of) : "")},
                    {"refreshing", ledger.held_until > now},
                    {"calls", ledger.calls},
                    {"monthly_calls", spec.settings.monthly_calls},
                    {"fault", textOrNull(ledger.fault)},
                    {"left_out", misfits}});
    if (!ledger.fault.empty())
      notices.push_back(fmt::format("Tenant {}: failed at {}", spec.tenant, ledger.fault));
    for (const std::string& misfit : misfits)
      notices.push_back(fmt::format("Tenant {}: left out of {}.", spec.tenant, printable(misfit)));
  }
  RETURN_IF_ERROR(printListing(
      rows, {"tenant", "base", "as_of", "full_as_of", "refreshing", "calls", "monthly_calls"},
      options.json));
  if (!options.json && !notices.empty()) printNotice(join(notices, "\n"));
  return {};
}

Status mirrorProposeCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Config config, readConfig(options.folder));
  if (!isAirtableUrl(options.name))
    return fail(Code::BadRequest, "Name a base, as airtable:BASE_ID.");
  if (config.surface.airtable.schema.empty()) {
    return fail(Code::InvalidConfig,
                R"(A mapping needs tables to fill. Add "airtable": {{"schema": "schema.sql"}}.)");
  }
  ASSIGN_OR_RETURN(const AirtableUrl url, parseAirtableUrl(options.name));
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  BaseRateLimiter turns(*store, systemClock(), url.base, config.settings.airtable, true);
  ASSIGN_OR_RETURN(const BaseSchema schema,
                   fetchBaseSchema(*store, turns, url, config.settings.airtable));
  ASSIGN_OR_RETURN(const MappingSuggestion proposal, proposeMapping(config, schema));
  printNotice(fmt::format(
      R"(A guess, with {} marked CHECK. Put it in "airtable", as "tenants": {{"ID": ...}}.)",
      counted(proposal.doubts, "doubt")));
  return printResult("{\n" + proposal.text + "}");
}

}  // namespace postern
