#pragma once

#include "writes/records.h"

// Each connection's settings and activity, as the books hold them.
namespace postern {

/// The modes of a person's clients: "full", "propose_only", "read_only" or "paused". One that is
/// not listed is "full".
Result<std::map<std::string, std::string>> modesOf(Transaction& tables, const Party& person);
Status setMode(Transaction& tables, const Party& party, std::string_view mode);

/// For the database's own policies, which see tokens that never pass through Postern.
Status markDisconnected(Transaction& tables, const Party& party, Time now);
Status markConnected(Transaction& tables, const Party& party);

struct Activity {
  Time time;
  std::string client;
  std::string action;
  std::string entity;
  int64_t records = 0;
  std::string change;
  std::string code;  ///< Of a refusal.
};

Activity activityOn(const WriteRecord& record, std::string action, Time now);
Status logActivity(Transaction& tables, const Party& party, const Activity& activity);

/// The person's latest, newest first.
Result<std::vector<Activity>> recentActivity(Transaction& tables, const Party& person);

}  // namespace postern
