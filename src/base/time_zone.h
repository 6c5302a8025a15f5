#pragma once

#include <string>

#include <cctz/time_zone.h>

#include "base/clock.h"
#include "base/result.h"

namespace postern {

/// A zone of the system's time zone database. The default is UTC. Cheap to copy.
class TimeZone {
 public:
  /// Returns the zone that has an IANA name, such as "America/New_York".
  static Result<TimeZone> named(const std::string& name);

  /// Returns the machine's zone, or UTC if it has no IANA name.
  static TimeZone ofMachine();

  std::string name() const { return zone_.name(); }

  /// Returns the local day on which `time` falls, counted from 1970-01-01.
  int64_t dayOf(Time time) const;

  /// Returns the first moment of a local day.
  Time startOfDay(int64_t day) const;

  /// Returns how far local clocks are ahead of UTC at that moment.
  std::chrono::seconds offsetAt(std::chrono::sys_seconds time) const;

  /// Returns the offset that applies to a reading of a local clock. A reading that a change of
  /// offset skips or repeats takes the offset from before the change.
  std::chrono::seconds offsetOfLocal(std::chrono::sys_seconds reading) const;

  bool operator==(const TimeZone&) const = default;

 private:
  cctz::time_zone zone_;
};

}  // namespace postern
