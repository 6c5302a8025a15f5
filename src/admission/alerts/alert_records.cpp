#include "admission/alerts/alert_records.h"

#include "config/history.h"

namespace postern {
namespace {

constexpr std::chrono::days kAlertsKeptFor{90};

Result<UsageBaseline> lockBaselineOf(Transaction& writing, const Alert& alert, Time now) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
  return lockBaseline(writing, alert.subject, now, live ? live->settings().time_zone : TimeZone());
}

Alert alertFrom(const StateRow& row) {
  const AlertKind kind = row.text(2) == "rows" ? AlertKind::Rows : AlertKind::Refusals;
  Alert alert{row.text(0), row.time(1), kind,        row.text(3),    row.text(4),
              row.text(5), row.text(6), row.text(7), row.integer(8), row.integer(9)};
  if (!row.isNull(10)) alert.norm = row.integer(10);
  alert.paused = !row.isNull(11);
  return alert;
}

}  // namespace

Json Alert::facts() const {
  return {{"id", id},
          {"time", formatTime(raised_at)},
          {"kind", kindName()},
          {"tenant", tenant},
          {"user", textOrNull(user)},
          {"client", client},
          {"host", textOrNull(host)},
          {"count", count},
          {"threshold", threshold},
          {"norm", norm ? Json(*norm) : Json()},
          {"paused", paused}};
}

std::string Alert::sentence() const {
  const std::string what =
      kind == AlertKind::Refusals
          ? fmt::format("was refused {} within an hour", counted(count, "time"))
          : fmt::format("read {} today, {}", counted(count, "row"),
                        norm ? fmt::format("against a norm of {}", *norm) : "with no norm yet");
  return fmt::format("Alert {}: {}client {} of tenant {} {}. The threshold is {}.{}", id,
                     user.empty() ? "" : "user " + inQuotes(user) + " with ", inQuotes(client),
                     tenant, what, threshold,
                     paused ? " Paused until \"postern alerts resume " + id + "\"." : "");
}

Result<UsageBaseline> lockBaseline(Transaction& writing, const std::string& subject, Time now,
                                   const TimeZone& zone) {
  ASSIGN_OR_RETURN(const auto row,
                   writing.queryOne("INSERT INTO habits VALUES ($1, '', $2) ON CONFLICT (subject) "
                                    "DO UPDATE SET seen_at = $2 RETURNING counts",
                                    {subject, now}));
  return UsageBaseline::decode(row.value().text(0), now, zone);
}

Status saveBaseline(Transaction& writing, const std::string& subject,
                    const UsageBaseline& baseline) {
  return writing.enqueue("UPDATE habits SET counts = $2 WHERE subject = $1",
                         {subject, baseline.encode()});
}

Status addAlert(Transaction& writing, const Alert& alert) {
  RETURN_IF_ERROR(writing.enqueue(
      "INSERT INTO alerts VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
      {alert.id, alert.raised_at, alert.kindName(), alert.subject, alert.tenant, alert.user,
       alert.client, alert.host, alert.count, alert.threshold, alert.norm}));
  if (!alert.paused) return {};
  return writing.enqueue("INSERT INTO pauses VALUES ($1, $2) ON CONFLICT (subject) DO NOTHING",
                         {alert.subject, alert.raised_at});
}

Status extendAlert(Transaction& writing, const Excess& excess) {
  return writing.enqueue("UPDATE alerts SET amount = $2 WHERE id = $1 AND amount < $2",
                         {excess.alert, excess.count});
}

Result<std::vector<Alert>> listAlerts(Transaction& reading) {
  return reading.queryAs(
      alertFrom,
      "SELECT id, raised_at, kind, a.subject, tenant, user_id, client, host, amount, "
      "threshold, norm, paused_at FROM alerts a LEFT JOIN pauses p ON p.subject = "
      "a.subject AND paused_at <= raised_at ORDER BY raised_at, id",
      {});
}

Result<std::set<std::string>> pausedSubjects(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto rows, reading.query("SELECT subject FROM pauses", {}));
  std::set<std::string> subjects;
  for (const StateRow& row : rows) subjects.insert(row.text(0));
  return subjects;
}

Status resumeSubject(Transaction& writing, const Alert& alert, Time now) {
  ASSIGN_OR_RETURN(UsageBaseline baseline, lockBaselineOf(writing, alert, now));
  baseline.endEpisodes();
  RETURN_IF_ERROR(saveBaseline(writing, alert.subject, baseline));
  return writing.enqueue("DELETE FROM pauses WHERE subject = $1", {alert.subject});
}

Status acceptAlert(Transaction& writing, const Alert& alert, Time now) {
  if (alert.kind != AlertKind::Rows) {
    return fail(
        Code::InvalidArgument,
        R"(Refusals have no norm. Use "postern alerts resume", or raise "refusals_per_hour".)");
  }
  RETURN_IF_ERROR(resumeSubject(writing, alert, now));
  ASSIGN_OR_RETURN(UsageBaseline baseline, lockBaselineOf(writing, alert, now));
  baseline.setNorm(alert.client, alert.count);
  return saveBaseline(writing, alert.subject, baseline);
}

Status pruneAlerts(Store& store, Time now) {
  const Time before = now - kAlertsKeptFor;
  return store.write([&](Transaction& writing) -> Status {
    RETURN_IF_ERROR(writing.enqueue("DELETE FROM habits WHERE seen_at < $1", {before}));
    return writing.enqueue(
        "DELETE FROM alerts WHERE raised_at < $1 AND subject NOT IN (SELECT subject FROM pauses)",
        {before});
  });
}

}  // namespace postern
