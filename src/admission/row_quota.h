#pragma once

#include <mutex>
#include <string>
#include <thread>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/time_zone.h"
#include "state/store.h"

namespace postern {

/// Counts rows against what each subject may read in a day of `zone`. Rows are counted in the state
/// before they are shown, so neither a crash nor another node lets anyone past the limit. To save
/// writes, a busy subject is charged in advance a *reserve*, which is a hundredth of what is left.
/// The unused part is given back. Thread-safe.
class RowQuota {
 public:
  RowQuota(Store& store, const Clock& clock);
  ~RowQuota();

  /// These two never wait, and return whether the rows were counted. The first pays from the
  /// reserve, and the second writes to the state if it is free. If both fail, call `charge`.
  bool payFromReserve(const std::string& subject, int64_t rows, int64_t per_day,
                      const TimeZone& zone = {});
  bool chargeAtOnce(const std::string& subject, int64_t rows, int64_t per_day,
                    const TimeZone& zone = {});

  /// Counts the rows. If they do not all fit, it counts none and refuses with OverLimit, saying
  /// what is left and when the day ends. Blocks.
  Status charge(const std::string& subject, int64_t rows, int64_t per_day,
                const TimeZone& zone = {});

  /// Gives back the reserve of each subject that has not been charged since `quiet_since`. Blocks.
  void giveBack(Time quiet_since);

 private:
  struct Reserve {
    int64_t rows = 0;
    int64_t per_day = 0;  // The limit under which it was counted.
    int64_t day = 0;      // The day to which it was charged.
    Time charged_at;
  };

  // Counts the rows, gives back the reserve `held`, and takes a new one into `next`. The limit, day
  // and time of `next` must be set.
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

/// Deletes the counts of days that are over in every time zone.
Status pruneRowUsage(Store& store, Time now);

}  // namespace postern
