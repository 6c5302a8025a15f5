#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "audit/record.h"
#include "base/async.h"
#include "base/counted.h"
#include "state/store.h"

namespace postern {

/// Writes the records of requests, many to a transaction, and syncs them each second.
class Trail {
 public:
  /// Refusals from one origin that get records of their own in a minute.
  static constexpr int64_t kRefusalsPerMinute = 30;

  Trail(Store& store, const Clock& clock);
  ~Trail();

  /// Resumes once the record is committed. If it fails, send no answer.
  Async<Status> write(AuditRecord record);

  /// For refusals that cost the sender nothing. Past the budget of `origin`, the rest of the
  /// minute's become one record with a count. Draw origins from a bounded set.
  Async<Status> writeRefusal(AuditRecord record, std::string origin);

  /// Held by a call while it waits for its source. A busy trail gives such calls a millisecond to
  /// join its next group, since a commit costs as much as ten records.
  [[nodiscard]] Counted expect() { return Counted(expected_); }

 private:
  struct Waiter {
    Status* outcome;
    Resume resume;
  };
  struct Tally {
    Time since;
    int64_t seen = 0;
    AuditRecord summary;
  };

  void closeGroup();
  void run();
  void closeTallies(Time started_before);

  Store& store_;
  const Clock& clock_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<AuditRecord> records_;
  std::vector<Waiter> waiters_;
  std::map<std::string, Tally> tallies_;
  std::atomic<int64_t> expected_ = 0;
  bool is_closing_ = false;  // A call of closeGroup is on its way.
  bool is_busy_ = false;     // The writer has just committed, and will soon look again unasked.
  bool is_due_ = false;
  bool stopping_ = false;
  std::thread writer_;
};

}  // namespace postern
