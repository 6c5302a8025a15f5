// The page that lists alerts, with the pauses first.
#include "admission/alerts/alert_records.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kAlertsShown = 200;

}  // namespace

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
