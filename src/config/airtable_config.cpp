#include "config/airtable_config.h"

#include "base/crypto.h"
#include "http/url.h"

namespace postern {
namespace {

constexpr size_t kLargestMirrorSchema = 4 << 20;

std::string labelOfSql(std::string_view sql) {
  return "SQL with the hash " + hex(sha256(sql)).substr(0, 8);
}

}  // namespace

void readAirtableConfig(const ConfigNode& node, const Path& folder, AirtableSettings& settings,
                        AirtableMapping& mapping) {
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
  std::string name;
  node["schema"].read(name);
  auto sql = readFile(folder / name, kLargestMirrorSchema);
  if (!sql) node["schema"].complain(sql.error().message);
  mapping.schema = repairUtf8(sql.value_or(""));
}

std::map<std::string, std::string> airtableFacts(const AirtableMapping& mapping) {
  std::map<std::string, std::string> facts;
  if (mapping.schema.empty()) return facts;
  facts["airtable schema"] = labelOfSql(mapping.schema);
  for (const auto& [tenant, layout] : mapping.layouts) {
    if (const std::string jobs = textMember(layout, "jobs"); !jobs.empty())
      facts["airtable jobs"] = labelOfSql(jobs);
    for (const Json& table : member(layout, "tables")) {
      const std::string subject = fmt::format(
          "airtable {}{}", tenant.empty() ? "" : "(" + tenant + ") ", textMember(table, "entity"));
      facts[subject] = textMember(table, "summary");
      for (const Json& column : member(table, "columns")) {
        if (const std::string summary = textMember(column, "summary"); !summary.empty())
          facts[subject + "." + textMember(column, "name")] = summary;
      }
    }
  }
  return facts;
}

}  // namespace postern
