#include "admission/alerts/alert_records.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kAlertsShown = 200;

Result<Json> settleAlert(const AdminRequest& visit, bool accepts) {
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    ASSIGN_OR_RETURN(const auto alerts, listAlerts(writing));
    const auto alert = std::ranges::find(alerts, visit.sent("id"), &Alert::id);
    if (alert == alerts.end() || !visit.reach.covers(alert->tenant))
      return fail(Code::NotFound, "There is no such alert.");
    const Result<ListedUser> person =
        visit.findPerson(writing, accountOfCaller({.user = User(), .subject = alert->subject}));
    if (person) RETURN_IF_ERROR(visit.checkManages(*person));
    if (!person && person.error().code != Code::NotFound) return fail(person.error());
    RETURN_IF_ERROR((accepts ? acceptAlert : resumeSubject)(writing, *alert, visit.now()));
    RETURN_IF_ERROR(visit.act().audit(writing, {.event = accepts ? "alert-accept" : "alert-resume",
                                                .tenant = alert->tenant,
                                                .user = alert->user,
                                                .client = alert->client,
                                                .change = alert->id}));
    return saying(fmt::format(
        "{} can call tools, and {}.", alert->user.empty() ? alert->client : alert->user,
        accepts ? fmt::format("that connection's norm is {} a day", counted(alert->count, "row"))
                : "is counted afresh"));
  });
}

}  // namespace

Result<Json> alertsView(const AdminRequest& visit) {
  ASSIGN_OR_RETURN(auto alerts, visit.store().read(listAlerts));
  std::ranges::reverse(alerts);
  std::stable_partition(alerts.begin(), alerts.end(), std::mem_fn(&Alert::paused));
  Json rows = Json::array();
  for (const Alert& alert : alerts) {
    if (!visit.reach.covers(alert.tenant) || (rows.size() >= kAlertsShown && !alert.paused))
      continue;
    const bool is_of_rows = alert.kind == kRowsAlert;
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

Result<Json> resumeAction(const AdminRequest& visit) { return settleAlert(visit, false); }
Result<Json> acceptAction(const AdminRequest& visit) { return settleAlert(visit, true); }

}  // namespace postern
