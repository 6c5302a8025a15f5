#include <cmath>
#include <set>

#include "sources/airtable/airtable_driver.h"
#include "sources/airtable/refresh.h"

namespace postern {
namespace {

void checkMonthsCalls(const MirrorSpec& spec, const BaseLedger& ledger, Findings& findings) {
  constexpr double kWorkingDays = 22;
  constexpr double kWorkingMinutes = 8 * 60;
  const AirtableSettings& settings = spec.settings;
  std::set<std::string> tables;
  for (const TableLayout& table : spec.layout.tables) tables.insert(table.table.name);
  const int64_t step = std::ssize(tables) + 1;
  const int64_t full = std::max(ledger.full_calls, step);
  const MonthProgress month = monthProgress(systemClock().now());
  const auto projected =
      int64_t(double(ledger.calls) * month.days / std::max(month.days_gone, 1.0));
  const auto passes =
      full * int64_t(std::ceil(month.days * 24 / double(settings.full_refresh_hours)));
  const auto busy =
      passes + step * int64_t(kWorkingDays * kWorkingMinutes / double(settings.refresh_minutes));
  const std::string text = fmt::format(
      "Tenant {} has made {} of its {} calls to Airtable this month, which projects to {}. A full "
      "pass takes {}{} and any other refresh about {}, so a month takes {} for full passes, and {} "
      "if it is in use all through each working day{}.",
      spec.tenant, ledger.calls, settings.monthly_calls, projected,
      ledger.full_calls == 0 ? "at least " : "", full, step, passes, busy,
      busy > settings.monthly_calls ? "; refreshes are then spaced out to fit" : "");
  const std::string fix =
      R"(Raise "monthly_calls" if the Airtable plan allows, or else "full_refresh_hours" and "refresh_minutes".)";
  if (ledger.calls >= settings.monthly_calls) return findings.fault("airtable", text, fix);
  if (std::max(projected, passes) > settings.monthly_calls)
    return findings.warning("airtable", text, fix);
  findings.sound("airtable", text);
}

void checkMirrorFile(const MirrorSpec& spec, const BaseLedger& ledger, Findings& findings) {
  if (!ledger.fault.empty()) {
    findings.warning(
        "mirror",
        fmt::format("Tenant {}: the last refresh failed at {}", spec.tenant, ledger.fault),
        R"(Mend that, and run "postern mirror refresh".)");
  }
  const auto stamp = readStamp(spec);
  findings.sound("mirror", stamp ? fmt::format("This node's copy for tenant {} is of {}.",
                                               spec.tenant, formatTime(stamp->as_of))
                                 : fmt::format("This node has no copy for tenant {}. The first "
                                               "call makes one.",
                                               spec.tenant));
  if (!stamp || stamp->misfits == 0) return;
  findings.warning("mirror",
                   fmt::format("Tenant {} has values that do not fit, and are left out. {}.",
                               spec.tenant, join(describeMisfits(spec).value_or(Strings()), "; ")),
                   "Correct those records in Airtable, or the mapping.");
}

}  // namespace

void examineBase(const TenantSource& source, Findings& findings) {
  const Tenant& tenant = source.tenant;
  const Status checked = [&]() -> Status {
    ASSIGN_OR_RETURN(const MirrorSpec spec, MirrorSpec::of(source));
    const auto schema = fetchBaseSchemaNow(source.state, spec.url, spec.settings);
    ASSIGN_OR_RETURN(const BaseLedger ledger,
                     readLedger(source.state, spec.url.base, systemClock().now()));
    checkMirrorFile(spec, ledger, findings);
    checkMonthsCalls(spec, ledger, findings);
    RETURN_IF_ERROR(schema);
    RETURN_IF_ERROR(bindToBase(source.state, spec, *schema, BindBy::Pinned));
    return {};
  }();
  if (checked) {
    return findings.sound("source",
                          fmt::format("The base of tenant {} has what was published.", tenant.id));
  }
  findings.fault("source", fmt::format("Tenant {}: {}", tenant.id, checked.error().message),
                 checked.error().code == Code::SourceChanged
                     ? R"(Undo the change in Airtable, or correct the config and publish.)"
                     : "See docs/how-to/airtable.md.");
}

}  // namespace postern
