#pragma once

#include <mutex>
#include <string>
#include <thread>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/time_zone.h"
#include "state/store.h"

namespace postern {

/// Counts rows against what each subject may read in a day of `zone`. Rows are in the store's count
/// before they are shown, so no crash and no other node lets anyone past the limit. For a busy
/// subject it counts ahead a *reserve*, a hundredth of what is left, and gives back what goes
/// unused. Thread-safe.
class RowQuota {
 public:
  RowQuota(Store& store, const Clock& clock);
  ~RowQuota();

  /// For an event loop, in this order: whether the reserve paid for them, and whether they fitted
  /// and the store was free. If neither, call `charge`.
  bool payFromReserve(const std::string& subject, int64_t rows, int64_t per_day,
                      const TimeZone& zone = {});
  bool chargeAtOnce(const std::string& subject, int64_t rows, int64_t per_day,
                    const TimeZone& zone = {});

  /// If the rows do not all fit, it counts none and refuses with OverLimit, saying what is left and
  /// when the day ends. Blocks.
  Status charge(const std::string& subject, int64_t rows, int64_t per_day,
                const TimeZone& zone = {});

  /// Gives back the reserves of those who have not been charged since then. Blocks.
  void giveBack(Time quiet_since);

 private:
  struct Reserve {
    int64_t rows = 0;
    int64_t per_day = 0;  // The limit under which it was counted.
    int64_t day = 0;      // The day of whose count it is part.
    Time charged_at;
  };

  // Counts the rows, and exchanges `held` for `next`, whose limit, day and time must be set.
  static Status count(Transaction& writing, const std::string& subject, int64_t rows,
                      const TimeZone& zone, const Reserve& held, Reserve& next);
  Reserve emptyReserve(int64_t per_day, const TimeZone& zone) const;
  Reserve take(const std::string& subject, int64_t day);
  void keep(const std::string& subject, const Reserve& reserve);

  Store& store_;
  const Clock& clock_;
  std::mutex mutex_;
  boost::unordered_flat_map<std::string, Reserve> reserves_;
  std::jthread timer_;
};

/// Forgets the days that are over in every time zone.
Status pruneRowUsage(Store& store, Time now);

}  // namespace postern
