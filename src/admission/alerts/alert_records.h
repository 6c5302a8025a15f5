#pragma once

#include <set>
#include <string>
#include <vector>

#include "admission/alerts/usage_baseline.h"
#include "state/store.h"

// Reads and writes usage baselines, alerts and pauses in the state.
namespace postern {

/// A caller's unusual activity, which the owner is told of.
struct Alert {
  std::string id;
  Time raised_at;
  AlertKind kind = AlertKind::Rows;
  std::string subject;
  std::string tenant;
  std::string user;
  std::string client;
  std::string host;
  int64_t count = 0;  ///< The highest count of its episode so far.
  int64_t threshold = 0;
  std::optional<int64_t> norm;
  bool paused = false;
  std::string auth;  ///< How the caller signed in. It goes into the trail, and is not stored.

  /// Returns the kind as it is stored and shown.
  std::string kindName() const { return kind == AlertKind::Rows ? "rows" : "refusals"; }
  /// Returns the alert as the webhook and `alerts list` give it.
  Json facts() const;
  /// Returns the alert as a line for the log.
  std::string sentence() const;
};

/// Returns the subject's baseline, and locks its row until the transaction ends.
Result<UsageBaseline> lockBaseline(Transaction& writing, const std::string& subject, Time now,
                                   const TimeZone& zone);
Status saveBaseline(Transaction& writing, const std::string& subject,
                    const UsageBaseline& baseline);

/// Stores the alert and any pause. It needs Access::Write, since a pause takes access away.
Status addAlert(Transaction& writing, const Alert& alert);
Status extendAlert(Transaction& writing, const Excess& excess);

/// Returns every alert, oldest first.
Result<std::vector<Alert>> listAlerts(Transaction& reading);
Result<std::set<std::string>> pausedSubjects(Transaction& reading);

/// Lifts any pause of the alert's subject and ends its episodes.
Status resumeSubject(Transaction& writing, const Alert& alert, Time now);
/// Resumes the alert's subject, and makes the alert's count the norm of its connection.
Status acceptAlert(Transaction& writing, const Alert& alert, Time now);

/// Deletes old alerts, unless their subject is paused, and baselines that have long been unused.
Status pruneAlerts(Store& store, Time now);

}  // namespace postern
