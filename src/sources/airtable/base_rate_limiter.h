#pragma once

#include <stop_token>

#include "config/airtable_config.h"
#include "sources/airtable/ledger.h"

namespace postern {

/// One process's turns at a base: its lease, its rate limit and its month's calls, all of which are
/// held in the state. Calls block.
class BaseRateLimiter {
 public:
  /// One that is not `patient` refuses rather than wait for the lease or sit out a 429.
  BaseRateLimiter(Store& store, const Clock& clock, std::string base, AirtableSettings settings,
                  bool patient, std::stop_token stop = {});
  BaseRateLimiter(const BaseRateLimiter&) = delete;
  ~BaseRateLimiter();  ///< Gives the lease back.

  /// Conflict if another has it. Each call renews it.
  Status takeLease();

  /// Waits until the rate limit allows a call, and counts it. OverLimit if the month's are spent.
  Status takeCall();

  /// For a call that Airtable did not serve. Nobody calls again before `pause` has passed.
  Status returnCall(std::chrono::milliseconds pause);

  int64_t callsMade() const { return calls_made_; }
  bool isPatient() const { return patient_; }
  const std::stop_token& stop() const { return stop_; }

  /// Fails if it is stopped meanwhile.
  Status sleep(std::chrono::milliseconds time) const;

  static constexpr std::chrono::seconds kWaitAfter429{30};

 private:
  Time leaseEnd(Time now) const;

  Store& store_;
  const Clock& clock_;
  const std::string base_;
  const AirtableSettings settings_;
  const bool patient_;
  const std::stop_token stop_;
  std::string holder_;  // Empty without the lease.
  int64_t calls_made_ = 0;
};

/// The refusal when Airtable itself says that the workspace's month is used up.
Failure workspaceIsSpent();

}  // namespace postern
