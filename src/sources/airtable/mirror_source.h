#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "sources/airtable/refresh.h"
#include "sources/sqlite/sqlite_source.h"
#include "state/store.h"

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
  FileStamp version_;  // The version of the file that stamp_ was read from.
  std::optional<MirrorStamp> stamp_;
  Path refreshing_;  // Empty if no refresh is under way.
  std::optional<Error> fault_;
  Time failed_at_;
  std::chrono::seconds backoff_{};
  std::jthread thread_;
};

/// Runs plans on the mirrors of every "airtable:" source of a deployment, and refreshes those that
/// are in use.
class MirrorSource final : public Source {
 public:
  MirrorSource(Path folder, Store& store, const Clock& clock);
  ~MirrorSource() override;

  /// A server calls this before its first read. Until then, a read waits for any refresh that is
  /// due. Afterwards a read waits only if there is no mirror to answer from, and only within its
  /// time limit. Mirrors that are no longer needed are then deleted within about a second.
  void startBackgroundWork() override;

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

 private:
  enum class Progress { Answered, Waiting };

  Result<Progress> tryToRead(const Plan& plan, Deadline deadline, bool may_wait,
                             const RowReader& reader);
  MirrorRefresher& refresherOf(const Tenant& tenant);
  Status dropUnwanted();
  void watch();

  const Path folder_;
  Store& store_;
  const Clock& clock_;
  SqliteSource files_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<MirrorRefresher>> refreshers_;  // By tenant; never erased.
  int64_t swept_revision_ = 0;  // Only the watcher's thread uses these two.
  int64_t logged_revision_ = 0;
  std::jthread watcher_;
  ReadThreads threads_;
};

}  // namespace postern
