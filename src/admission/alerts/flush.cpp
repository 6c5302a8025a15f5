#include "admission/alerts/anomaly_detector.h"
#include "audit/chain.h"
#include "config/history.h"

namespace postern {
namespace {

Status flushSubject(Transaction& writing, const std::string& subject, SubjectTally& tally,
                    const Settings& all, Time now, std::vector<Alert>& raised) {
  const AlertSettings& settings = all.alerts;
  ASSIGN_OR_RETURN(UsageBaseline baseline, lockBaseline(writing, subject, now, all.time_zone));
  for (const auto& [id, client] : tally.clients) {
    for (const auto& excess : {baseline.addRows(id, client.pending.rows, settings),
                               baseline.addRefusals(client.pending.refusals, settings)}) {
      if (!excess) continue;
      if (excess->is_new) {
        raised.push_back({excess->alert, now, excess->kind, subject, tally.tenant, tally.user, id,
                          client.host, excess->count, excess->threshold, excess->norm,
                          settings.pause, client.auth});
      } else {
        RETURN_IF_ERROR(extendAlert(writing, *excess));
      }
    }
  }
  for (auto& [id, client] : tally.clients)
    client.room = {baseline.roomForRows(id, settings), baseline.roomForRefusals(settings)};
  return saveBaseline(writing, subject, baseline);
}

AuditRecord alertRecord(const Alert& alert, const Publication& live) {
  AuditRecord record{.event = "alert",
                     .time = alert.raised_at,
                     .method = alert.kindName(),
                     .tenant = alert.tenant,
                     .user = alert.user,
                     .auth = alert.auth,
                     .client = alert.client,
                     .host = alert.host,
                     .surface = live.number(),
                     .change = alert.id};
  if (alert.paused) record.setRefusal(Code::Paused);
  if (alert.kind == AlertKind::Rows && live.settings().audit.counts) record.rows = alert.count;
  return record;
}

}  // namespace

Result<std::vector<Alert>> flushTallies(Store& store, SubjectTallies& tallies, PublicationPtr& live,
                                        Time now) {
  std::vector<Alert> raised;
  const auto attempt = [&](Access access) {
    return store.transact(access, [&](Transaction& writing) -> Status {
      raised.clear();
      ASSIGN_OR_RETURN(live, livePublication(writing, live));
      if (!live || !live->settings().alerts.enabled) return {};
      for (auto& [subject, tally] : tallies)
        RETURN_IF_ERROR(flushSubject(writing, subject, tally, live->settings(), now, raised));
      if (!raised.empty() && access != Access::Write)
        return fail(Code::Conflict, "An alert needs a writer's turn.");
      for (const Alert& alert : raised) {
        RETURN_IF_ERROR(addAlert(writing, alert));
        RETURN_IF_ERROR(appendAudit(writing, alertRecord(alert, *live)));
      }
      return {};
    });
  };
  // Counts alone need not wait for the disk or for other writers. An alert must, so the transaction
  // is then run again as a full write.
  Status flushed = attempt(Access::WriteBuffered);
  if (!raised.empty()) flushed = attempt(Access::Write);
  RETURN_IF_ERROR(flushed);
  return raised;
}

}  // namespace postern
