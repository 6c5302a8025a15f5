#pragma once

#include "changes/records.h"

// What one person may do in a UTC day, through all their clients together.
namespace postern {

constexpr std::string_view kProposalsKind = "proposals";

inline std::string createKind(const std::string& entity) { return "create " + entity; }

/// Makes the person's other changes, and proposals that go straight to the database, wait for the
/// end of this transaction.
Status lockPerson(Transaction& books, const Party& party, Time now);

/// Each refuses with OverLimit, saying when it resets.
Status chargeCreates(Transaction& books, const Party& party, const ChangePlan& plan, Time now);
Status chargeProposal(Transaction& books, const Party& party, const Limits& limits, Time now);

/// Takes back what chargeCreates counted at that time.
Status refundCreates(Transaction& books, const Party& party, const ChangePlan& plan, Time then);

/// By kind: kProposalsKind, or createKind of an entity.
Result<std::map<std::string, int64_t>> usageToday(Transaction& books, const Party& party, Time now);
Result<int64_t> proposalsWaiting(Transaction& books, const Party& party, Time now);

}  // namespace postern
