#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "base/worker_pool.h"
#include "identity/accounts/switches.h"
#include "identity/oauth/site.h"
#include "query/policy/publication.h"
#include "state/store.h"

namespace postern {

/// Where a server listens and is reached, as its command line says.
struct Address {
  std::string host;
  uint16_t port = 0;
  std::string public_origin;  ///< If set, it overrides the config's "url".
  bool has_tls = false;
};

/// What is published, turned off and paused at one revision of the state. A change to any of these
/// raises the revision, so a request is judged without reading the state's tables. Immutable.
class Snapshot {
 public:
  /// Reads the state, and reuses the publication of `previous` if it is still live. Refuses an
  /// address off loopback that has no public URL. Blocks.
  static Result<std::shared_ptr<const Snapshot>> read(Store& store, int64_t revision,
                                                      const Snapshot* previous,
                                                      const Address& address);

  int64_t revision() const { return revision_; }
  const PublicationPtr& publication() const { return publication_; }
  const Switches& switches() const { return switches_; }

  /// Whether an alert has paused this caller, through whichever client.
  bool isPausedByAlert(const Caller& caller) const {
    return paused_subjects_.contains(caller.subject);
  }

  /// Whether the state's copy of this connection's mode says that the person has paused it.
  bool isListedAsPaused(const Caller& caller) const;

  /// Returns the site that a Host header names. With no public URL each loopback spelling is a site
  /// of its own, because a client accepts only discovery documents that name the address it used.
  const Site& siteFor(std::string_view host_header) const;

  /// Refuses, with BadOrigin, a Host that is not this server's. That stops DNS rebinding.
  Status checkHost(std::string_view host_header) const;

  /// Refuses, with BadOrigin, a web page that is neither this server's, local, nor allowed.
  Status checkOrigin(std::string_view origin_header) const;

 private:
  Status readRestrictions(Transaction& reading);
  Status addSites(const Address& address);

  int64_t revision_ = 0;
  PublicationPtr publication_;
  Switches switches_;
  std::set<std::string> paused_subjects_;
  std::set<std::array<std::string, 3>> paused_connections_;  // Each is a tenant, user and client.
  std::vector<Site> sites_;
  Strings hosts_;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// Keeps the newest snapshot, and reads another when the state's revision changes. Thread-safe.
class SnapshotCache {
 public:
  SnapshotCache(Store& store, WorkerPool& workers, Address address)
      : store_(store), workers_(workers), address_(std::move(address)) {}

  /// Returns the snapshot of the state's present revision.
  Async<Result<SnapshotPtr>> current();

  /// Returns the same if that needs no waiting, and otherwise null.
  SnapshotPtr atHand();

  /// Whether `snapshot` is known, without waiting, to be of the present revision.
  bool isCurrent(const Snapshot& snapshot);

  /// Returns the last snapshot that was read, or null. It does not look at the state.
  SnapshotPtr latest();

 private:
  Result<SnapshotPtr> load();

  Store& store_;
  WorkerPool& workers_;
  const Address address_;
  std::mutex loading_mutex_;
  std::mutex latest_mutex_;
  SnapshotPtr latest_;
};

}  // namespace postern
