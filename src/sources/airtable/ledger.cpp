#include "sources/airtable/ledger.h"

#include "base/crypto.h"
#include "base/periodic.h"

namespace postern {
namespace {

std::string monthOf(Time time) { return formatTime(time).substr(0, 7); }

Result<BaseLedger> loadLedger(Transaction& reading, const std::string& base, Time now) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT holder, held_until, next_call_at, paused_until, month, "
                                    "calls, full_calls, fault FROM airtable_bases WHERE base = $1",
                                    {base}));
  if (!row) return BaseLedger();
  return BaseLedger{row->text(0),
                    row->time(1),
                    row->time(2),
                    row->time(3),
                    row->text(4) == monthOf(now) ? row->integer(5) : 0,
                    row->integer(6),
                    row->text(7)};
}

constexpr std::chrono::milliseconds kLookAgainAfter{250};

}  // namespace

Result<BaseLedger> readLedger(Store& store, const std::string& base, Time now) {
  return store.read([&](Transaction& reading) { return loadLedger(reading, base, now); });
}

Status changeLedger(Store& store, const std::string& base, Time now,
                    const std::function<Status(BaseLedger&)>& change) {
  return store.write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(BaseLedger ledger, loadLedger(writing, base, now));
    RETURN_IF_ERROR(change(ledger));
    RETURN_IF_ERROR(writing.enqueue("DELETE FROM airtable_bases WHERE base = $1", {base}));
    return writing.enqueue(
        "INSERT INTO airtable_bases VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        {base, ledger.holder, ledger.held_until, ledger.next_call_at, ledger.paused_until,
         monthOf(now), ledger.calls, ledger.full_calls, ledger.fault});
  });
}

Result<KnownBase> readKnownBase(Store& store, const std::string& base) {
  ASSIGN_OR_RETURN(const auto row, store.read([&](Transaction& reading) {
    return reading.queryOne("SELECT answer, pins FROM airtable_schemas WHERE base = $1", {base});
  }));
  KnownBase known;
  if (!row) return known;
  ASSIGN_OR_RETURN(known.schema, parseJson(row->text(0)));
  ASSIGN_OR_RETURN(const Json pins, parseJson(row->text(1)));
  for (const auto& pin : pins.items()) known.pins[pin.key()] = textMember(pins, pin.key());
  return known;
}

Status saveKnownBase(Store& store, const std::string& base, const KnownBase& known) {
  return store.write([&](Transaction& writing) {
    return writing.enqueue(
        "INSERT INTO airtable_schemas VALUES ($1, $2, $3) "
        "ON CONFLICT (base) DO UPDATE SET answer = $2, pins = $3",
        {base, toJson(known.schema), toJson(known.pins)});
  });
}

MonthProgress monthProgress(Time now) {
  using namespace std::chrono;
  const year_month_day today(floor<days>(now));
  const year_month month = today.year() / today.month();
  return {duration<double, days::period>(now - sys_days(month / 1)).count(),
          double(unsigned((month / last).day()))};
}

// Two days' calls are allowed from the start, and one day's are kept for the last full pass.
int64_t callsAllowedBy(Time now, int64_t monthly_calls) {
  const MonthProgress month = monthProgress(now);
  return int64_t(double(monthly_calls) * (month.days_gone + 2) / (month.days + 3));
}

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
