#include "sources/airtable/ledger.h"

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

}  // namespace postern
