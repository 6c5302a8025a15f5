#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "audit/record.h"
#include "base/async.h"
#include "state/store.h"

namespace postern {

/// Writes the audit records of requests, many in one transaction, and syncs them to disk each
/// second. An event loop commits a batch itself if the store is free, and otherwise leaves that to
/// the trail's own thread.
class Trail {
 public:
  /// This many refusals from one origin get records of their own in a minute.
  static constexpr int64_t kRefusalsPerMinute = 30;

  Trail(Store& store, const Clock& clock);
  ~Trail();

  /// Sets the record's time, and resumes once it is committed. If this fails, the request must not
  /// be answered.
  Async<Status> write(AuditRecord& record);

  /// Writes a refusal that costs its sender nothing. Once `origin` has used its budget, the rest of
  /// that minute's refusals become one record with a count. Origins must come from a bounded set.
  Async<Status> writeRefusal(AuditRecord record, std::string origin);

 private:
  struct Waiter {
    Status* outcome;
    Resume resume;
  };
  struct Batch {
    std::vector<std::string> records;  // Encoded.
    std::vector<Waiter> waiters;
  };
  struct Tally {
    Time since;
    int64_t seen = 0;
    AuditRecord summary;
  };

  size_t gathered();
  void closeBatch();
  Batch takeBatch();
  void putBack(Batch group);
  void answer(const Batch& group, const Status& outcome);
  void run();
  void commitOnThread();
  void closeTallies(Time started_before);

  Store& store_;
  const Clock& clock_;
  std::mutex committing_;  // Keeps batches in order. It is locked before `mutex_`.
  std::mutex mutex_;
  std::condition_variable wake_;
  Batch waiting_;
  std::map<std::string, Tally> tallies_;
  bool is_gathering_ = false;  // A call of closeBatch has been scheduled.
  bool is_unsynced_ = false;
  bool is_due_ = false;
  bool stopping_ = false;
  std::thread writer_;
};

}  // namespace postern
