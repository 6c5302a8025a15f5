#include "admission/alerts/alert_records.h"
#include "audit/chain.h"
#include "cli/deployment.h"
#include "cli/people.h"
#include "cli/terminal.h"

namespace postern {
namespace {

Result<Alert> alertWithId(Transaction& reading, const Options& options) {
  ASSIGN_OR_RETURN(const auto alerts, listAlerts(reading));
  const auto found = std::ranges::find(alerts, options.name, &Alert::id);
  if (found != alerts.end()) return *found;
  return fail(Code::NotFound, "There is no alert {}. `postern alerts list` shows their ids.",
              inQuotes(options.name));
}

// That of the id given, or else the one that has paused the user, key or client of that name.
Result<Alert> alertToResume(Transaction& reading, const Options& options) {
  ASSIGN_OR_RETURN(const auto alerts, listAlerts(reading));
  const Result<Caller> person = callerNamed(reading, options.name, options.tenant);
  for (const Alert& alert : alerts) {
    const bool is_theirs = alert.user.empty() ? alert.client == options.name
                                              : person && person->subject == alert.subject;
    if (alert.id == options.name || (alert.paused && is_theirs)) return alert;
  }
  if (!person && person.error().code != Code::NotFound) return fail(person.error());
  return fail(Code::NotFound,
              "{} is neither an alert nor someone who is paused. `postern alerts list` shows them.",
              inQuotes(options.name));
}

Status auditAnswer(Transaction& writing, std::string event, const Alert& alert) {
  return appendAudit(writing, {.event = std::move(event),
                               .time = systemClock().now(),
                               .tenant = alert.tenant,
                               .user = alert.user,
                               .auth = "cli",
                               .client = alert.client,
                               .change = alert.id});
}

std::string whoseAlert(const Alert& alert) {
  return printable(alert.user.empty() ? alert.client : alert.user);
}

}  // namespace

Status alertsListCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto alerts, withState(options, Access::Read, listAlerts));
  std::vector<Json> rows;
  for (const Alert& alert : alerts) rows.push_back(alert.facts());
  return printListing(rows,
                      {"id", "time", "kind", "tenant", "user", "client", "host", "count",
                       "threshold", "norm", "paused"},
                      options.json);
}

Status alertsResumeCommand(const Options& options) {
  Alert alert;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(alert, alertToResume(writing, options));
    RETURN_IF_ERROR(resumeSubject(writing, alert, systemClock().now()));
    return auditAnswer(writing, "alert-resume", alert);
  }));
  printNotice(fmt::format("{} can call tools, and is counted afresh.", whoseAlert(alert)));
  return {};
}

Status alertsAcceptCommand(const Options& options) {
  Alert alert;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(alert, alertWithId(writing, options));
    RETURN_IF_ERROR(acceptAlert(writing, alert, systemClock().now()));
    return auditAnswer(writing, "alert-accept", alert);
  }));
  printNotice(fmt::format("{} can call tools, and that connection's norm is {} a day.",
                          whoseAlert(alert), counted(alert.count, "row")));
  return {};
}

}  // namespace postern
