#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time_zone.h"
#include "query/policy/settings.h"

namespace postern {

enum class AlertKind { Rows, Refusals };

/// A count that is past its threshold.
struct Excess {
  std::string alert;    ///< The id of its episode.
  bool is_new = false;  ///< Whether this excess starts the episode.
  AlertKind kind = AlertKind::Rows;
  int64_t count = 0;
  int64_t threshold = 0;
  std::optional<int64_t> norm;
};

/// What one user, key or client reads through each of its connections, and what is usual for them.
///
/// A connection's norm is the median of its last days of use. It is capped at the first norm that
/// it had, so that no ramp can raise it, however slow. Connections that have none yet are counted
/// together, as are all refusals, so that a new client brings no new allowance.
class UsageBaseline {
 public:
  static constexpr size_t kDaysToLearn = 5;
  static constexpr size_t kDaysKept = 15;
  static constexpr size_t kMostConnections = 16;

  /// Returns the stored baseline, brought forward to `now`. Empty text gives one with no history.
  static UsageBaseline decode(const std::string& text, Time now, const TimeZone& zone);
  std::string encode() const;

  std::optional<Excess> addRows(const std::string& client, int64_t rows,
                                const AlertSettings& settings);
  std::optional<Excess> addRefusals(int64_t count, const AlertSettings& settings);

  /// These return how many more can be added before an alert might start.
  int64_t roomForRows(const std::string& client, const AlertSettings& settings) const;
  int64_t roomForRefusals(const AlertSettings& settings) const;

  /// Ends every episode, and starts its count again.
  void endEpisodes();
  void setNorm(const std::string& client, int64_t rows);

  struct Episode {
    std::string alert;  ///< The alert's id, or empty if no episode is going on.
    int64_t last = 0;   ///< The latest day or slot with an excess.
    bool paused = false;
  };
  struct Meter {
    int64_t rows = 0;  ///< The rows read today.
    Episode episode;
  };
  struct Connection {
    Meter meter;
    std::vector<int64_t> days;  ///< The rows of each day of use without an alert, oldest first.
    int64_t cap = 0;            ///< Its first norm, or 0 until it has one.
    int64_t seen = 0;           ///< The day of its last read.
  };

 private:
  void advanceTo(Time now, int64_t today);
  Connection& connectionOf(const std::string& client);
  int64_t refusalsInTheHour() const;

  int64_t day_ = 0;
  int64_t slot_ = 0;
  std::map<std::string, Connection> connections_;
  Meter newcomers_;
  std::map<int64_t, int64_t> refusals_;  // The count in each slot of ten minutes.
  Episode refusing_;
};

}  // namespace postern
