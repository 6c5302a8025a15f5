#pragma once

#include <thread>

#include "writes/ceilings.h"
#include "writes/context.h"
#include "writes/records.h"

// Each connection's mode and activity log, which are kept in the proposal tables.

namespace postern {

/// What a person lets one of their clients do, from the widest to the strictest.
enum class ConnectionMode { Full, ProposeOnly, ReadOnly, Paused };

/// These convert a mode to and from the name that is stored, such as "propose_only".
std::string_view modeName(ConnectionMode mode);
std::optional<ConnectionMode> modeNamed(std::string_view name);

/// Returns the modes of a person's clients, by client. One that is not listed has the mode Full.
Result<std::map<std::string, ConnectionMode>> modesOf(Transaction& tables,
                                                      const ConnectionKey& person);
Status setMode(Transaction& tables, const ConnectionKey& connection, ConnectionMode mode);

/// These tell the database's own policies, which also see tokens that never pass through Postern.
Status markDisconnected(Transaction& tables, const ConnectionKey& connection, Time now);
Status markConnected(Transaction& tables, const ConnectionKey& connection);

/// One line of the log that a person sees at /connect.
struct Activity {
  Time time;
  std::string client;
  std::string action;
  std::string entity;
  int64_t records = 0;
  std::string change;
  std::string code;  ///< The code of the refusal, if it was refused.
};

Activity activityOn(const WriteRecord& record, std::string action, Time now);
Status logActivity(Transaction& tables, const ConnectionKey& connection, const Activity& activity);

/// Returns the latest activity of all the person's clients, newest first.
Result<std::vector<Activity>> recentActivity(Transaction& tables, const ConnectionKey& person);

// A connection's mode and disconnection are kept in the source, where its policies can read them.
// Restoring a backup of the source would bring back older settings, so the state keeps a copy. Each
// copy has a random stamp, which is also written to the source. If the source has that stamp, its
// settings are the newer. If not, the stricter of the two hold.

/// Makes the person's settings in the source and in the state agree. Call it before reading or
/// changing them, and again after a change. Commit even if the call is then refused.
Status reconcileSettings(Store& store, Transaction& tables, const ConnectionKey& person,
                         const LocalDay& day);

/// Starts a thread that reconciles everyone's settings. If tokens can reach the database without
/// passing through Postern, it does so again every minute.
std::jthread reconcileInBackground(WriteContext& context);

}  // namespace postern
