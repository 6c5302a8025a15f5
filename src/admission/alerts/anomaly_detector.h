#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "admission/alerts/alert_records.h"
#include "base/worker_pool.h"
#include "query/policy/publication.h"

namespace postern {

struct CallCounts {
  int64_t rows = 0;
  int64_t refusals = 0;

  void add(const CallCounts& more, int64_t sign = 1) {
    rows += sign * more.rows;
    refusals += sign * more.refusals;
  }
  bool isZero() const { return rows == 0 && refusals == 0; }
};

/// What one subject has done on this node since its last flush.
struct SubjectTally {
  struct Client {
    std::string auth;
    std::string host;
    CallCounts pending;
    CallCounts room;  ///< How much can be added before an alert, as far as this node knows.
  };

  std::string tenant;
  std::string user;
  std::map<std::string, Client> clients;
};

/// Tallies are sorted by subject, so that every node locks their rows in the same order.
using SubjectTallies = std::map<std::string, SubjectTally>;

/// Adds the tallies to the baselines in the state, in one transaction, and sets each client's room.
/// Returns the alerts that this raises, once they are in the trail and their pauses hold on every
/// node. It brings `live` up to date, and judges by its settings. Blocks.
Result<std::vector<Alert>> flushTallies(Store& store, SubjectTallies& tallies, PublicationPtr& live,
                                        Time now);

/// Is told of each new alert once it is stored, with the settings that raised it.
using AlertListener = std::function<void(const Alert&, const AlertSettings&)>;

/// Counts each connection's rows and refusals in memory, and raises alerts. It flushes the counts
/// to the state every few seconds. It also flushes at once when a connection has used half of the
/// room that it had below a threshold, so that the call which crosses one is the last before a
/// pause. Thread-safe.
class AnomalyDetector {
 public:
  AnomalyDetector(Store& store, const Clock& clock, WorkerPool& workers, AlertListener on_alert);

  /// Fails only if alerts pause callers and the state cannot be written. The rows must then not be
  /// sent.
  Async<Status> countRows(const Publication& publication, const Caller& caller, int64_t rows) {
    return count(publication, caller, {.rows = rows});
  }

  /// Counts a refusal, unless it is the server's own fault.
  Async<void> countRefusal(const Publication& publication, const Caller& caller, Code refusal);

  /// Flushes every subject's counts, and forgets subjects that have long been quiet. Blocks.
  Status flushAll();

 private:
  struct Entry {
    SubjectTally tally;
    CallCounts pending;   // The sum over its clients, which may share one allowance.
    int64_t surface = 0;  // The publication whose settings gave each client's room.
    Time flushed_at;
  };

  Async<Status> count(const Publication& publication, const Caller& caller, CallCounts counts);
  bool addAndCheckIfDue(const Publication& publication, const Caller& caller, CallCounts counts);
  Status flush(const Strings& subjects);
  SubjectTallies takePending(const Strings& subjects);
  void finishFlush(const SubjectTallies& tallies, bool are_flushed);

  Store& store_;
  const Clock& clock_;
  WorkerPool& workers_;
  const AlertListener on_alert_;
  std::mutex mutex_;
  boost::unordered_flat_map<std::string, Entry> entries_;
  // This is taken before `mutex_`. It also guards `live_` and the erasing of entries.
  std::mutex flushing_mutex_;
  PublicationPtr live_;
  std::jthread timer_;  // It flushes once more as it stops.
};

}  // namespace postern
