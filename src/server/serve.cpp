#include "server/serve.h"

#include "base/periodic.h"
#include "server/memory.h"
#include "server/monitor.h"
#include "server/upkeep.h"
#include "writes/settings_copy.h"

namespace postern {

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
  const Upkeep upkeep(store, clock, *authority);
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
