#pragma once

#include <map>
#include <string>
#include <vector>

#include "admission/alerts/alert_records.h"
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

}  // namespace postern
