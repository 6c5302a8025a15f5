#pragma once

#include <set>
#include <string>
#include <vector>

#include "admission/alerts/usage_baseline.h"
#include "state/store.h"

// Habits, alerts and pauses, as the state holds them.
namespace postern {

struct Alert {
  std::string id;
  Time raised_at;
  std::string kind;
  std::string subject;
  std::string tenant;
  std::string user;
  std::string client;
  std::string host;
  int64_t count = 0;  ///< The highest of its episode so far.
  int64_t threshold = 0;
  std::optional<int64_t> norm;
  bool paused = false;

  /// As the webhook and `alerts list` give it.
  Json facts() const;
  /// As the log gives it.
  std::string sentence() const;
};

/// Locks the subject's row until the transaction ends.
Result<UsageBaseline> lockBaseline(Transaction& writing, const std::string& subject, Time now,
                                   const TimeZone& zone);
Status saveBaseline(Transaction& writing, const std::string& subject,
                    const UsageBaseline& baseline);

/// Stores the alert and any pause. It takes Access::Write, since a pause revokes.
Status addAlert(Transaction& writing, const Alert& alert);
Status extendAlert(Transaction& writing, const Excess& excess);

/// Oldest first.
Result<std::vector<Alert>> listAlerts(Transaction& reading);
Result<std::set<std::string>> pausedSubjects(Transaction& reading);

/// Lifts any pause of the alert's subject and ends its episodes.
Status resumeSubject(Transaction& writing, const Alert& alert, Time now);
/// The same, and makes the alert's count the norm of its connection.
Status acceptAlert(Transaction& writing, const Alert& alert, Time now);

/// Forgets old alerts, unless their subject is paused, and the habits of those long gone.
Status pruneAlerts(Store& store, Time now);

}  // namespace postern
