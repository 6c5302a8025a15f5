#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include <boost/unordered/unordered_flat_map.hpp>

#include "admission/alerts/flush.h"
#include "base/worker_pool.h"

namespace postern {

/// Is told of each new alert once it is stored, with the settings that raised it.
using AlertListener = std::function<void(const Alert&, const AlertSettings&)>;

/// Counts each connection's rows and refusals in memory, and raises alerts. It settles with the
/// state every few seconds, and at once when a connection has used half of the room that it had
/// left, so that the call which crosses a threshold is the last before a pause. Thread-safe.
class AnomalyDetector {
 public:
  AnomalyDetector(Store& store, const Clock& clock, WorkerPool& workers, AlertListener on_alert);

  /// Fails only where alerts pause and the state cannot be told. Then send no rows.
  Async<Status> countRows(const Publication& publication, const Caller& caller, int64_t rows) {
    return count(publication, caller, {.rows = rows});
  }

  /// Ignores one that is the server's own fault.
  Async<void> countRefusal(const Publication& publication, const Caller& caller, Code refusal);

  /// Settles every subject, and forgets those that have long been quiet. Blocks.
  Status flushAll();

 private:
  struct Entry {
    SubjectTally tally;
    CallCounts unsettled;  // Of all its clients, which may share one allowance.
    int64_t surface = 0;   // Under whose settings the rooms were worked out.
    Time settled_at;
  };

  Async<Status> count(const Publication& publication, const Caller& caller, CallCounts counts);
  bool addAndSayIfDue(const Publication& publication, const Caller& caller, CallCounts counts);
  Status settle(const Strings& subjects);
  SubjectTallies take(const Strings& subjects);
  void takeBack(const SubjectTallies& tallies, bool are_settled);

  Store& store_;
  const Clock& clock_;
  WorkerPool& workers_;
  const AlertListener on_alert_;
  std::mutex mutex_;
  boost::unordered_flat_map<std::string, Entry> entries_;
  std::mutex settling_mutex_;  // Taken first. Also guards `live_`, and the erasing of entries.
  PublicationPtr live_;
  std::jthread timer_;  // Settles once more as it stops.
};

}  // namespace postern
