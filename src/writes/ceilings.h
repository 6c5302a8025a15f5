#pragma once

#include "base/time_zone.h"
#include "writes/records.h"

// What one person may do in a day of `time_zone`, through all their clients together.
namespace postern {

constexpr std::string_view kProposalsKind = "proposals";

inline std::string createKind(const std::string& entity) { return "create " + entity; }

/// A moment, and the day in which it is counted.
struct LocalDay {
  LocalDay(const TimeZone& zone, Time time)
      : now(time), number(zone.dayOf(time)), end(zone.startOfDay(number + 1)) {}

  Time now;
  int64_t number;
  Time end;
};

/// Makes the person's other changes, and proposals that go straight to the database, wait for the
/// end of this transaction.
Status lockPerson(Transaction& tables, const Party& party, const LocalDay& day);

/// Each refuses with OverLimit, saying when it resets.
Status chargeCreates(Transaction& tables, const Party& party, const WritePlan& plan,
                     const LocalDay& day);
Status chargeProposal(Transaction& tables, const Party& party, const Limits& limits,
                      const LocalDay& day);

/// Takes back what chargeCreates counted on that day.
Status refundCreates(Transaction& tables, const Party& party, const WritePlan& plan,
                     const LocalDay& day);

/// Deletes the person's counts from before the day before.
Status pruneUsage(Transaction& tables, const Party& party, const LocalDay& day);

/// By kind: kProposalsKind, or createKind of an entity.
Result<std::map<std::string, int64_t>> usageToday(Transaction& tables, const Party& party,
                                                  const LocalDay& day);
Result<int64_t> proposalsWaiting(Transaction& tables, const Party& party, Time now);

}  // namespace postern
