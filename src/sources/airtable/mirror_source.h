#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "sources/sqlite/sqlite_source.h"
#include "state/store.h"

namespace postern {

class MirrorRefresher;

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
