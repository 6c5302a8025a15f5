#include "sources/airtable/base_rate_limiter.h"

#include "base/crypto.h"
#include "base/periodic.h"

namespace postern {
namespace {

constexpr std::chrono::milliseconds kLookAgainAfter{250};

}  // namespace

Failure workspaceIsSpent() {
  return fail(Code::OverLimit,
              "Airtable says that the workspace has used its API calls for the month.");
}

BaseRateLimiter::BaseRateLimiter(Store& store, const Clock& clock, std::string base,
                                 AirtableSettings settings, bool waits, std::stop_token stop)
    : store_(store),
      clock_(clock),
      base_(std::move(base)),
      settings_(std::move(settings)),
      waits_(waits),
      stop_(std::move(stop)) {}

BaseRateLimiter::~BaseRateLimiter() {
  if (holder_.empty()) return;
  // If this fails, the lease runs out by itself.
  (void)changeLedger(store_, base_, clock_.now(), [&](BaseLedger& ledger) {
    if (ledger.holder == holder_) ledger.held_until = {};
    return Status();
  });
}

Time BaseRateLimiter::leaseEnd(Time now) const {
  return now + std::chrono::milliseconds(settings_.timeout_ms) + std::chrono::seconds(20);
}

Status BaseRateLimiter::sleep(std::chrono::milliseconds time) const {
  if (!sleepUnlessStopped(stop_, time)) return fail(Code::Conflict, "The refresh was called off.");
  return {};
}

Status BaseRateLimiter::takeLease() {
  const std::string holder = randomToken(12);
  while (true) {
    const Time now = clock_.now();
    Status taken = changeLedger(store_, base_, now, [&](BaseLedger& ledger) -> Status {
      if (ledger.held_until > now) return fail(Code::Conflict, "Another refresh is under way.");
      ledger.holder = holder;
      ledger.held_until = leaseEnd(now);
      return {};
    });
    if (taken) holder_ = holder;
    if (taken || taken.error().code != Code::Conflict || !waits_) return taken;
    RETURN_IF_ERROR(sleep(kLookAgainAfter));
  }
}

Status BaseRateLimiter::takeCall() {
  using namespace std::chrono;
  for (bool is_paused = true; is_paused;) {
    const Time now = clock_.now();
    milliseconds wait = kLookAgainAfter;
    RETURN_IF_ERROR(changeLedger(store_, base_, now, [&](BaseLedger& ledger) -> Status {
      if (!holder_.empty() && ledger.holder != holder_)
        return fail(Code::Conflict, "Another refresh has taken over.");
      if (!holder_.empty()) ledger.held_until = leaseEnd(now);
      if (ledger.calls >= settings_.monthly_calls) {
        return fail(Code::OverLimit,
                    R"(The month's {} to Airtable are spent. "monthly_calls" sets how many.)",
                    counted(settings_.monthly_calls, "call"));
      }
      if (ledger.paused_until > now + 2 * kWaitAfter429) return workspaceIsSpent();
      is_paused = ledger.paused_until > now;
      if (is_paused && !waits_)
        return fail(Code::RateLimited, "Airtable asks for a pause. Try again in 30 seconds.");
      if (is_paused) return {};
      // The bound keeps a node whose clock runs ahead from holding up the others.
      wait = std::clamp<milliseconds>(ledger.next_call_at - now, 0s, 10s);
      ledger.next_call_at = now + wait + milliseconds(1000 / settings_.calls_per_second + 1);
      ++ledger.calls;
      return {};
    }));
    RETURN_IF_ERROR(sleep(wait));
  }
  ++calls_made_;
  return {};
}

Status BaseRateLimiter::returnCall(std::chrono::milliseconds pause) {
  const Time now = clock_.now();
  --calls_made_;
  return changeLedger(store_, base_, now, [&](BaseLedger& ledger) {
    ledger.calls = std::max<int64_t>(ledger.calls - 1, 0);
    if (pause.count() > 0) ledger.paused_until = now + pause;
    return Status();
  });
}

}  // namespace postern
