#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "admission/admitted.h"
#include "base/worker_pool.h"
#include "identity/oauth/authority.h"

namespace postern {

/// Verifies bearer credentials, and remembers each valid one for two minutes or until the state's
/// revision changes. Every revocation changes the revision, so none is missed. Thread-safe.
class CredentialCache {
 public:
  CredentialCache(Authority& authority, const Clock& clock, WorkerPool& workers)
      : authority_(authority), clock_(clock), workers_(workers) {}

  Async<Result<CallerPtr>> callerFor(std::string_view bearer, const Snapshot& snapshot,
                                     const Site& site);
  /// Returns the caller if the credential is remembered, and otherwise null. It never waits.
  CallerPtr atHand(std::string_view bearer, const Snapshot& snapshot, const Site& site);

 private:
  using Key = std::array<uint64_t, 4>;  // A hash, so that timing reveals nothing of a token.
  struct Entry {
    int64_t revision;
    Time kept_until;
    CallerPtr caller;
  };

  static Key keyOf(std::string_view bearer, const Site& site);

  Authority& authority_;
  const Clock& clock_;
  WorkerPool& workers_;
  std::mutex mutex_;
  boost::unordered_flat_map<Key, Entry> entries_;
};

}  // namespace postern
