#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "admission/switch_board.h"
#include "base/worker_pool.h"
#include "identity/oauth/site.h"
#include "query/policy/publication.h"
#include "state/store.h"

namespace postern {

/// Where a server is, as its command line says.
struct Address {
  std::string host;  ///< Listened on.
  uint16_t port = 0;
  std::string public_origin;  ///< If set, it overrides the config's "url".
  bool has_tls = false;
};

/// What is being served, as of one revision of the store. Immutable.
class Snapshot {
 public:
  /// Refuses a listen address off loopback that has no public URL.
  static Result<std::shared_ptr<const Snapshot>> make(int64_t revision, PublicationPtr publication,
                                                      const Address& address);

  int64_t revision() const { return revision_; }
  const PublicationPtr& publication() const { return publication_; }

  /// With no public URL, each loopback spelling is a site of its own: a client accepts discovery
  /// documents only if they name the address that it was given.
  const Site& siteFor(std::string_view host_header) const;

  /// Refuses, with BadOrigin, a Host that is not this server's. That stops DNS rebinding.
  Status checkHost(std::string_view host_header) const;

  /// Refuses, with BadOrigin, a web page that is neither this server's, local, nor allowed.
  Status checkOrigin(std::string_view origin_header) const;

 private:
  int64_t revision_ = 0;
  PublicationPtr publication_;
  std::vector<Site> sites_;
  Strings hosts_;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// Follows the store, so that a publish is served from the next request on. Thread-safe.
class LiveSite {
 public:
  LiveSite(Store& store, WorkerPool& workers, SwitchBoard& switches, Address address)
      : store_(store), workers_(workers), switches_(switches), address_(std::move(address)) {}

  Async<Result<SnapshotPtr>> current();
  /// The same, if the last one still stands and that is known without waiting. Otherwise null.
  SnapshotPtr atHand();

  /// At least as new as the last snapshot given.
  const SwitchBoard& switches() const { return switches_; }

 private:
  Result<SnapshotPtr> load();
  SnapshotPtr latest();

  Store& store_;
  WorkerPool& workers_;
  SwitchBoard& switches_;
  const Address address_;
  std::mutex loading_mutex_;
  std::mutex latest_mutex_;
  SnapshotPtr latest_;
};

}  // namespace postern
