// The page that shows the live surface, and the publishes that led to it.
#include "config/history.h"
#include "tools/toolbox.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

Json exposureValues(const std::string& name, const Exposure& exposure) {
  Json values{{"entity", name}, {"class", exposure.data_class}};
  for (const auto& [role, policy] : exposure.policies()) {
    const auto masked = std::ranges::count_if(
        policy->fields, [](const auto& field) { return field.second == Visibility::Mask; });
    Json& line = values["policies"].emplace_back(
        Json{{"role", !role.empty()            ? role
                      : exposure.roles.empty() ? "everyone"
                                               : "everyone else"},
             {"open", !policy->operations.empty()},
             {"reads", policy->reads()},
             {"fields", counted(std::ssize(policy->fields), "field")},
             {"masked", masked > 0 ? Json(masked) : Json()},
             {"ruled", policy->rows.contains("read")}});
    for (const std::string& operation : policy->operations) {
      if (operation != "read")
        line["writes"].push_back({{"verb", operation}, {"direct", exposure.isDirect(operation)}});
    }
  }
  values["span"] = values["policies"].size();
  values["policies"][0]["first"] = true;
  return values;
}

// A tenant's admin is not shown authors and reasons, because those may name other tenants.
Json historyValues(const AdminRequest& admin, const HistoryEntry& entry) {
  const Attribution by = admin.actor.reach.isWhole() ? entry.by : Attribution();
  return {{"number", entry.number},
          {"time", shownTime(entry.time)},
          {"live", entry.number == admin.page.site.surface},
          {"ended_tokens", entry.ended_tokens && entry.number > 1},
          {"author", by.author},
          {"approver", by.approver},
          {"reason", by.reason},
          {"restores", entry.by.restores > 0 ? Json(entry.by.restores) : Json()}};
}

}  // namespace

Result<Json> surfaceView(const AdminRequest& admin) {
  const Publication& publication = *admin.page.publication;
  const Limits& limits = admin.settings().limits;
  const Strings tools = everyToolName(publication);
  Json values{{"number", publication.number()},
              {"url", admin.page.site.audience()},
              {"calls_per_minute", limits.calls_per_minute},
              {"rows_per_day", limits.rows_per_day > 0 ? Json(limits.rows_per_day) : Json()},
              {"retention", counted(admin.settings().audit.retention_days, "day")},
              {"tool_count", counted(std::ssize(tools), "tool")}};
  ASSIGN_OR_RETURN(const auto switches, admin.deployment.read(listSwitches));
  for (const std::string& tool : tools) {
    const bool is_off = std::ranges::any_of(switches, [&](const SwitchRecord& off) {
      return off.target.kind == TargetKind::Tool && off.target.id == tool;
    });
    values["tools"].push_back({{"tool", tool}, {"off", is_off}});
  }
  for (const auto& [name, exposure] : publication.surface().exposures)
    values["entities"].push_back(exposureValues(name, exposure));
  ASSIGN_OR_RETURN(const auto history, admin.deployment.read(listPublications));
  for (auto entry = history.rbegin(); entry != history.rend(); ++entry)
    values["history"].push_back(historyValues(admin, *entry));
  return values;
}

}  // namespace postern
