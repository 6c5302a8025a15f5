#pragma once

#include <string>

#include "audit/search.h"
#include "query/policy/settings.h"

namespace postern {

/// A search of the audit trail, as someone typed it. An empty field matches every record.
struct TrailQuestion {
  std::string tool;
  std::string client;  ///< An id or a host.
  std::string user;    ///< An id or a name.
  std::string tenant;
  std::string event;
  std::string status;
  std::string since;  ///< A date, an ISO 8601 time, or an age such as "90m", "2h" or "7d".
  std::string until;  ///< Likewise. A date includes its whole day.

  bool needsSettings() const { return !user.empty() || !since.empty() || !until.empty(); }
};

/// Returns the filter for a search. A date, or a time without an offset, is read in the time zone
/// of `settings`. A time that cannot be read is a BadRequest.
Result<AuditFilter> filterFor(Transaction& reading, const Settings& settings,
                              const TrailQuestion& question, Time now);

}  // namespace postern
