#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "query/policy/settings.h"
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

/// Paces one process's calls to a base. The lease on refreshing it, its rate limit and its month's
/// calls are all kept in the state, so that every node shares them. Calls block.
class BaseRateLimiter {
 public:
  /// Unless it `waits`, it fails at once when another holds the lease or Airtable has asked for a
  /// pause.
  BaseRateLimiter(Store& store, const Clock& clock, std::string base, AirtableSettings settings,
                  bool waits, std::stop_token stop = {});
  BaseRateLimiter(const BaseRateLimiter&) = delete;
  ~BaseRateLimiter();  ///< Gives the lease back.

  /// Takes the lease, or fails as Conflict if another holds it. Each call to Airtable renews it.
  Status takeLease();

  /// Waits until the rate limit allows a call, and counts it. Fails as OverLimit if the month's
  /// calls are spent.
  Status takeCall();

  /// Uncounts a call that Airtable did not serve. Nobody calls again before `pause` has passed.
  Status returnCall(std::chrono::milliseconds pause);

  int64_t callsMade() const { return calls_made_; }
  bool waits() const { return waits_; }
  const std::stop_token& stop() const { return stop_; }

  /// Sleeps, and fails if the refresh is called off meanwhile.
  Status sleep(std::chrono::milliseconds time) const;

  static constexpr std::chrono::seconds kWaitAfter429{30};

 private:
  Time leaseEnd(Time now) const;

  Store& store_;
  const Clock& clock_;
  const std::string base_;
  const AirtableSettings settings_;
  const bool waits_;
  const std::stop_token stop_;
  std::string holder_;  // Empty without the lease.
  int64_t calls_made_ = 0;
};

/// Returns the refusal for when Airtable itself says that the workspace's calls for the month are
/// used up.
Failure workspaceIsSpent();

}  // namespace postern
