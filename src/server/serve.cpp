#include "server/serve.h"

#include "http/server.h"
#include "server/router.h"
#include "server/upkeep.h"

namespace postern {

Status serveDeployment(const Path& folder, Store& store, Address address,
                       const std::function<void(const Site&, uint16_t port)>& on_ready) {
  const Clock& clock = systemClock();
  ASSIGN_OR_RETURN(const auto http, HttpServer::listen(address.host, address.port));
  address.port = http->port();
  ASSIGN_OR_RETURN(const auto authority, Authority::open(store, clock));
  ASSIGN_OR_RETURN(const auto engine, Engine::open(folder, store, clock));
  engine->mirrors().keepInBackground();
  Router router(store, clock, *authority, *engine, std::move(address));
  ASSIGN_OR_RETURN(const SnapshotPtr snapshot, blockOn(router.live().current()));
  const Upkeep upkeep(store, clock, *authority);
  on_ready(snapshot->siteFor(""), http->port());
  http->run([&router](const Request& request) { return router.handle(request); });
  return {};
}

}  // namespace postern
