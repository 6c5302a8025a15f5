#include "config/config.h"
#include "http/url.h"

namespace postern {

void readAirtableConfig(const ConfigNode& node, const Path& folder, AirtableSettings& settings,
                        AirtableMapping& mapping) {
  constexpr size_t kLargestMirrorSchema = 4 << 20;
  node.allowKeys({"api", "schema", "confirmed", "tables", "tenants", "jobs", "refresh_minutes",
                  "full_refresh_hours", "max_age_hours", "monthly_calls", "calls_per_second",
                  "timeout_ms"});
  node["refresh_minutes"].read(settings.refresh_minutes, 1, 100'000);
  node["full_refresh_hours"].read(settings.full_refresh_hours, 1, 10'000);
  node["max_age_hours"].read(settings.max_age_hours, 1, 10'000);
  node["monthly_calls"].read(settings.monthly_calls, 1, 1'000'000'000);
  node["calls_per_second"].read(settings.calls_per_second, 1, 1000);
  node["timeout_ms"].read(settings.timeout_ms, 100, 120'000);
  if (settings.refresh_minutes >= settings.max_age_hours * 60)
    node["refresh_minutes"].complain(R"(This must be less time than "max_age_hours".)");

  node["api"].read(settings.api);
  if (const auto api = parseUrl(settings.api);
      node["api"] && (!api || !api->isOrigin() || !api->isProtected()))
    node["api"].complain("Give an https:// address with no path, or http:// on loopback.");

  if (!node["schema"]) return;
  auto sql = readFile(folder / node["schema"].text(), kLargestMirrorSchema);
  if (!sql) node["schema"].complain(sql.error().message);
  mapping.schema = repairUtf8(sql.value_or(""));
}

}  // namespace postern
