#pragma once

#include <mutex>
#include <thread>

#include "sources/airtable/refresh.h"

namespace postern {

/// Keeps one mirror fresh, on a thread of its own, so that a base that hangs holds up no other.
/// Thread-safe.
class MirrorRefresher {
 public:
  struct Condition {
    std::shared_ptr<const MirrorSpec> spec;
    std::optional<MirrorStamp> stamp;
    bool is_usable = false;  ///< There is a mirror, and it is not too old.
    bool is_refreshing = false;
    std::optional<Error> fault;  ///< Why the last refresh failed, unless the mirror is newer.
  };

  MirrorRefresher(const Path& folder, Store& store, const Clock& clock)
      : folder_(folder), store_(store), clock_(clock) {}

  /// Returns the mirror's condition, and starts a refresh if one is due. With `waits_for_refresh`,
  /// it blocks until that has ended.
  Result<Condition> use(const Publication& publication, const Tenant& tenant,
                        bool waits_for_refresh);

  /// Calls off a running refresh, unless its file is one of these.
  void keepOnly(const std::vector<Path>& wanted);

 private:
  Condition condition();
  void refresh(const MirrorSpec& spec, const RefreshRequest& request);

  const Path& folder_;
  Store& store_;
  const Clock& clock_;
  std::mutex mutex_;
  int64_t publication_ = 0;
  std::shared_ptr<const MirrorSpec> spec_;
  std::string version_;  // The version of the file that stamp_ was read from.
  std::optional<MirrorStamp> stamp_;
  Path refreshing_;  // Empty if no refresh is under way.
  std::optional<Error> fault_;
  Time failed_at_;
  std::chrono::seconds backoff_{};
  std::jthread thread_;
};

}  // namespace postern
