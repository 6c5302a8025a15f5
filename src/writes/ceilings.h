#pragma once

#include "base/time_zone.h"
#include "writes/records.h"

// Daily limits on what one person's assistants may do, counted across all their clients.
namespace postern {

constexpr std::string_view kProposalsKind = "proposals";

inline std::string createKind(const std::string& entity) { return "create " + entity; }

/// A moment, with the number and the end of its day in the config's time zone.
struct LocalDay {
  LocalDay(const TimeZone& zone, Time time)
      : now(time), number(zone.dayOf(time)), end(zone.startOfDay(number + 1)) {}

  Time now;
  int64_t number;
  Time end;
};

/// Makes the person's other changes wait until this transaction ends. That includes proposals which
/// a token inserts straight into the database.
Status lockPerson(Transaction& tables, const ConnectionKey& connection, const LocalDay& day);

/// Each of these counts against a daily limit. Past it, they refuse with OverLimit and say when it
/// resets.
Status chargeCreates(Transaction& tables, const ConnectionKey& connection, const WritePlan& plan,
                     const LocalDay& day);
Status chargeProposal(Transaction& tables, const ConnectionKey& connection, const Limits& limits,
                      const LocalDay& day);

/// Takes back what chargeCreates counted on that day.
Status refundCreates(Transaction& tables, const ConnectionKey& connection, const WritePlan& plan,
                     const LocalDay& day);

/// Deletes the person's counts for the days before yesterday.
Status pruneUsage(Transaction& tables, const ConnectionKey& connection, const LocalDay& day);

/// Returns the day's counts by kind, which is kProposalsKind or the createKind of an entity.
Result<std::map<std::string, int64_t>> usageToday(Transaction& tables,
                                                  const ConnectionKey& connection,
                                                  const LocalDay& day);
Result<int64_t> proposalsWaiting(Transaction& tables, const ConnectionKey& connection, Time now);

}  // namespace postern
