#pragma once

#include <mutex>
#include <thread>

#include "sources/airtable/refresh.h"

namespace postern {

/// Keeps one mirror fresh, on a thread of its own, so that a base that hangs holds up no other.
/// Thread-safe.
class MirrorRefresher {
 public:
  struct Standing {
    std::shared_ptr<const MirrorSpec> spec;
    std::optional<MirrorStamp> stamp;
    bool is_usable = false;  ///< There is a mirror, and it is not too old.
    bool is_refreshing = false;
    std::optional<Error> fault;  ///< Of the last refresh, unless the mirror is newer.
  };

  MirrorRefresher(const Path& folder, Store& store, const Clock& clock)
      : folder_(folder), store_(store), clock_(clock) {}

  /// Starts a refresh if one is due. If `to_its_end`, waits for that, which blocks.
  Result<Standing> use(const Publication& publication, const Tenant& tenant, bool to_its_end);

  /// Calls off a refresh of any file but these.
  void keepOnly(const std::vector<Path>& wanted);

 private:
  Standing standing();
  void refresh(const MirrorSpec& spec, const RefreshOrder& order);

  const Path& folder_;
  Store& store_;
  const Clock& clock_;
  std::mutex mutex_;
  int64_t publication_ = 0;
  std::shared_ptr<const MirrorSpec> spec_;
  std::string version_;  // Of the file that stamp_ was read from.
  std::optional<MirrorStamp> stamp_;
  Path refreshing_;  // Empty if no refresh is under way.
  std::optional<Error> fault_;
  Time failed_at_;
  std::chrono::seconds backoff_{};
  std::jthread thread_;
};

}  // namespace postern
