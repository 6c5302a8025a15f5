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

/// Writes the records of requests, many to a transaction, and syncs them each second. The event
/// loop commits a group itself if the store is free, and otherwise leaves it to a thread.
class Trail {
 public:
  /// Refusals from one origin that get records of their own in a minute.
  static constexpr int64_t kRefusalsPerMinute = 30;

  Trail(Store& store, const Clock& clock);
  ~Trail();

  /// Sets the record's time, and resumes once it is committed. If it fails, send no answer.
  Async<Status> write(AuditRecord& record);

  /// For refusals that cost the sender nothing. Past the budget of `origin`, the rest of the
  /// minute's become one record with a count. Draw origins from a bounded set.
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
  std::mutex committing_;  // Taken first. It keeps groups in order.
  std::mutex mutex_;
  std::condition_variable wake_;
  Batch waiting_;
  std::map<std::string, Tally> tallies_;
  bool is_gathering_ = false;  // A call of closeBatch is on its way.
  bool is_unsynced_ = false;
  bool is_due_ = false;
  bool stopping_ = false;
  std::thread writer_;
};

}  // namespace postern
