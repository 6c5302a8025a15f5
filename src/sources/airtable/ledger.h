#pragma once

#include <functional>
#include <optional>

#include "sources/airtable/layout.h"
#include "state/store.h"

// What all nodes know of one base. See state/sql/v1_4_mirrors.sql.
namespace postern {

struct BaseLedger {
  std::string holder;
  Time held_until;
  Time next_call_at;
  Time paused_until;
  int64_t calls = 0;  ///< In the month of the time that it was read at.
  int64_t full_calls = 0;
  std::string fault;
};

Result<BaseLedger> readLedger(Store& store, const std::string& base, Time now);

/// Saves what `change` leaves, unless it fails. Nobody else changes the ledger meanwhile.
Status changeLedger(Store& store, const std::string& base, Time now,
                    const std::function<Status(BaseLedger&)>& change);

struct KnownBase {
  Json schema;  ///< Airtable's last answer; null if there has been none.
  Pins pins;
};

Result<KnownBase> readKnownBase(Store& store, const std::string& base);
Status saveKnownBase(Store& store, const std::string& base, const KnownBase& known);

/// How far the UTC month has come.
struct MonthProgress {
  double days_gone;
  double days;
};
MonthProgress monthProgress(Time now);

/// The calls that may be spent by now if the budget is to last the month.
int64_t callsAllowedBy(Time now, int64_t monthly_calls);

}  // namespace postern
