#include "server/serve.h"

#include <thread>

#include <mimalloc.h>

#include "admission/alerts/alert_records.h"
#include "admission/call_limiter.h"
#include "admission/row_quota.h"
#include "agents/conversations.h"
#include "audit/chain.h"
#include "base/log.h"
#include "base/periodic.h"
#include "config/history.h"
#include "identity/oauth/authority.h"
#include "server/monitor.h"
#include "state/store.h"
#include "writes/connections.h"

namespace postern {
namespace {

// Returns the memory that this thread has freed to the system. Call it before a long sleep, since
// the allocator does so by itself only while the thread is active.
void releaseFreedMemory() {
#ifdef POSTERN_MIMALLOC
  mi_collect(true);
#endif
}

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

// Starts a thread that deletes what has expired from the state, at once and every few minutes.
std::jthread startUpkeep(Store& store, const Clock& clock, Authority& authority) {
  return std::jthread([&store, &clock, &authority](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pruneState(store, clock, authority, stop);
      releaseFreedMemory();
      sleepUnlessStopped(stop, kUpkeepInterval);
    }
  });
}

}  // namespace

Status serveDeployment(const Path& folder, Store& store, NodeSettings& node,
                       const std::function<void(const Site&)>& on_ready) {
  using Side = HttpServer::Side;
  const Clock& clock = systemClock();
  Certificate* certificate = node.certificate.get();
  const auto http = HttpServer::make(node.loops);
  ASSIGN_OR_RETURN(node.address.port,
                   http->listen(Side::Public, node.address.host, node.address.port));
  std::unique_ptr<Metrics> metrics;
  if (node.metrics) {
    ASSIGN_OR_RETURN(node.metrics->port,
                     http->listen(Side::Private, node.metrics->host, node.metrics->port));
    ASSIGN_OR_RETURN(metrics, Metrics::open(store, *http, certificate, node.logs_access));
  }
  ASSIGN_OR_RETURN(const auto authority, Authority::open(store, clock));
  const Admission::Server server{*authority, node.address};
  ASSIGN_OR_RETURN(const auto engine, Engine::open(folder, store, clock, &server));
  engine->changes().source.startBackgroundWork();
  Router router(*authority, *engine, *http);
  const std::jthread upkeep = startUpkeep(store, clock, *authority);
  engine->changes().webhook.resume();
  const std::jthread reconciler = reconcileInBackground(engine->changes());
  std::jthread renewals;
  if (certificate != nullptr)
    renewals = runPeriodically(std::chrono::seconds(1), [certificate] { certificate->refresh(); });

  Monitor monitor(router, {metrics.get(), node.logs_access || node.logs_json, node.logs_access});
  Service service{[&monitor](const Request& request) { return monitor.handle(request); },
                  certificate, node.proxies};
  releaseFreedMemory();
  on_ready(router.snapshots().latest()->siteFor(""));
  http->run(
      std::move(service),
      [&monitor](const Request& request) { return monitor.handlePrivate(request); }, node.drain);
  return {};
}

}  // namespace postern
