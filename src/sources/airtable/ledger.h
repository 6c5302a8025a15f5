#pragma once

#include <functional>
#include <optional>

#include "sources/airtable/layout.h"
#include "state/store.h"

// What the state records of each base, for all nodes. See state/sql/v1_4_mirrors.sql.
namespace postern {

struct BaseLedger {
  std::string holder;
  Time held_until;
  Time next_call_at;
  Time paused_until;
  int64_t calls = 0;  ///< The calls made in the month of `now`.
  int64_t full_calls = 0;
  std::string fault;
};

Result<BaseLedger> readLedger(Store& store, const std::string& base, Time now);

/// Lets `change` edit the ledger in one transaction, and saves it unless `change` fails.
Status changeLedger(Store& store, const std::string& base, Time now,
                    const std::function<Status(BaseLedger&)>& change);

struct KnownBase {
  Json schema;  ///< Airtable's last answer; null if there has been none.
  Pins pins;
};

Result<KnownBase> readKnownBase(Store& store, const std::string& base);
Status saveKnownBase(Store& store, const std::string& base, const KnownBase& known);

/// How much of the month has passed, in UTC.
struct MonthProgress {
  double days_gone;
  double days;
};
MonthProgress monthProgress(Time now);

/// Returns how many calls may have been spent by now, if the budget is to last the month.
int64_t callsAllowedBy(Time now, int64_t monthly_calls);

}  // namespace postern
