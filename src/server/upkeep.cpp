#include "server/upkeep.h"

#include "admission/alerts/alert_records.h"
#include "admission/call_limiter.h"
#include "admission/row_quota.h"
#include "agents/conversations.h"
#include "audit/chain.h"
#include "base/log.h"
#include "base/periodic.h"
#include "config/history.h"
#include "server/memory.h"
#include "state/trusted_time.h"

namespace postern {
namespace {

constexpr std::chrono::minutes kUpkeepInterval{5};
// It lets requests write between two batches.
constexpr std::chrono::milliseconds kPauseBetweenBatches{10};

Status pruneTrail(Store& store, Time now, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(store));
  const Time cutoff = now - std::chrono::days(live->settings().audit.retention_days);
  for (int64_t pruned = 1; pruned > 0 && !stop.stop_requested();) {
    ASSIGN_OR_RETURN(pruned, pruneAudit(store, cutoff));
    std::this_thread::sleep_for(kPauseBetweenBatches);
  }
  return {};
}

void pruneState(Store& store, const Clock& clock, Authority& authority,
                const std::stop_token& stop) {
  constexpr std::string_view kDoing = "deleting expired state";
  const Result<Time> now = trustedTime(store, clock);
  if (!now) return logFault(kDoing, now.error());
  for (const Status& step :
       {authority.prune(*now), pruneRowUsage(store, *now), pruneCallUsage(store, *now),
        pruneAlerts(store, *now), pruneConversations(store, *now), pruneTrail(store, *now, stop)}) {
    if (!step) logFault(kDoing, step.error());
  }
}

}  // namespace

Upkeep::Upkeep(Store& store, const Clock& clock, Authority& authority)
    : thread_([&store, &clock, &authority](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          pruneState(store, clock, authority, stop);
          releaseFreedMemory();
          sleepUnlessStopped(stop, kUpkeepInterval);
        }
      }) {}

}  // namespace postern
