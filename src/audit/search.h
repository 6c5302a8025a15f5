#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/chain.h"
#include "base/text.h"
#include "base/time_zone.h"

namespace postern {

/// Selects audit records by searching their stored text. That is exact, because quotes within
/// values are escaped, so no value can look like a member.
struct AuditFilter {
  std::vector<Strings> demands;  ///< A record must hold at least one piece from each list.
  std::optional<Time> since;
  std::optional<Time> before;

  /// Returns the text that a record holds if that member has that value. The pieces of adjacent
  /// members, such as "tenant" and "user", can be concatenated.
  static std::string piece(std::string_view name, std::string_view value);

  /// Requires that member to have one of the values.
  void demand(std::string_view name, const Strings& values);

  bool admits(std::string_view record) const;
};

struct AuditFindings {
  std::vector<AuditEntry> entries;  ///< Newest first.
  std::optional<AuditPlace> older;  ///< Where to continue, if there are more.
};

/// Returns up to `most` matching records of all nodes from before `place`. A node that is not in
/// `place` is read from its end.
Result<AuditFindings> searchAudit(Transaction& reading, const AuditFilter& filter, AuditPlace place,
                                  int64_t most);

struct DailyCounts {
  struct Day {
    int64_t ok = 0;
    int64_t refused = 0;
  };
  /// Only this many of each node's latest records are counted.
  static constexpr int64_t kMostRead = 1'000'000;

  std::map<int64_t, Day> days;  ///< The key is from TimeZone::dayOf.
  bool is_partial = false;      ///< Matching records may be older than those that were read.
};

Result<DailyCounts> countAuditByDay(Transaction& reading, const AuditFilter& filter,
                                    const TimeZone& zone);

}  // namespace postern
