#pragma once

#include <functional>
#include <optional>

#include "admission/snapshot.h"
#include "base/files.h"
#include "http/server.h"

namespace postern {

/// How one node serves, as its command line says.
struct NodeSettings {
  Address address;
  std::optional<Address> metrics;
  std::unique_ptr<Certificate> certificate;  ///< Null for plain HTTP.
  TrustedProxies proxies;
  Drain drain;
  size_t loops = 0;  ///< See HttpServer::make.
  bool logs_json = false;
  bool logs_access = false;
};

/// Serves a published deployment until SIGINT or SIGTERM. It calls `on_ready` once it is listening,
/// and by then `node` holds the ports that it got.
Status serveDeployment(const Path& folder, Store& store, NodeSettings& node,
                       const std::function<void(const Site&)>& on_ready);

}  // namespace postern
