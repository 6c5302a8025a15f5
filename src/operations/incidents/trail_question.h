#pragma once

#include <string>

#include "audit/search.h"
#include "query/policy/settings.h"

namespace postern {

/// A search of the trail, as someone typed it. What is empty asks for nothing.
struct TrailQuestion {
  std::string tool;
  std::string client;  ///< An id or a host.
  std::string user;    ///< An id or a name.
  std::string tenant;
  std::string event;
  std::string status;
  std::string since;  ///< A date, an ISO 8601 time, or an age such as "90m", "2h" or "7d".
  std::string until;  ///< Likewise. A date includes its whole day.
};

/// BadRequest for a time that cannot be read.
Result<AuditFilter> filterFor(Transaction& reading, const Settings& settings,
                              const TrailQuestion& question, Time now);

}  // namespace postern
