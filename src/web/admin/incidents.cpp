// The pages that list what is turned off, and the alerts with the pauses first.
#include "admission/alerts/alert_records.h"
#include "tools/toolbox.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kAlertsShown = 200;

}  // namespace

Result<Json> incidentsView(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const auto switches, admin.deployment.read(listSwitches));
  const bool is_whole = admin.actor.reach.isWhole();
  Json values{{"switches", Json::array()}, {"all_off", false}};
  for (const SwitchRecord& off : switches) {
    const IncidentTarget& target = off.target;
    const bool is_for_all =
        target.kind == TargetKind::Everything || target.kind == TargetKind::Tool;
    if (!is_for_all && !admin.actor.reach.covers(target.tenant)) continue;
    if (target.kind == TargetKind::Everything) values["all_off"] = true;
    const bool is_theirs = is_whole || !is_for_all;
    values["switches"].push_back({{"kind", nameOf(target.kind)},
                                  {"id", target.id},
                                  {"name", target.name},
                                  {"is_person", target.kind == TargetKind::User},
                                  {"since", shownTime(off.since)},
                                  {"by", is_theirs ? off.by : ""},
                                  {"reason", is_theirs ? off.reason : ""}});
  }
  values["any_off"] = !values["switches"].empty();
  if (is_whole) values["tool_names"] = everyToolName(*admin.page.publication);
  return values;
}

Result<Json> alertsView(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(auto alerts, admin.deployment.read(listAlerts));
  std::ranges::reverse(alerts);
  std::stable_partition(alerts.begin(), alerts.end(), std::mem_fn(&Alert::paused));
  Json rows = Json::array();
  for (const Alert& alert : alerts) {
    if (!admin.actor.reach.covers(alert.tenant) || (rows.size() >= kAlertsShown && !alert.paused))
      continue;
    const bool is_of_rows = alert.kind == AlertKind::Rows;
    Json& row = rows.emplace_back(alert.facts());
    row["time"] = shownTime(alert.raised_at);
    row["who"] = alert.user.empty() ? alert.client : alert.user;
    row["of_rows"] = is_of_rows;
    row["what"] = is_of_rows
                      ? fmt::format("read {} in a day", counted(alert.count, "row"))
                      : fmt::format("was refused {} in an hour", counted(alert.count, "time"));
    row["trail"] = adminAddress(
        "audit", {{"tenant", alert.tenant}, {"user", alert.user}, {"client", alert.client}});
  }
  return Json{{"alerts", std::move(rows)}};
}

}  // namespace postern
