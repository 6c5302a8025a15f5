#include "admission/row_quota.h"

#include "base/log.h"
#include "base/periodic.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr int64_t kReserveDivisor = 100;
constexpr std::chrono::seconds kBusyWithin{1};
constexpr std::chrono::seconds kReserveKeptFor{15};

// Adds to the day's count, and returns the new total.
Result<int64_t> addRowUsage(Transaction& writing, const std::string& subject, int64_t day,
                            int64_t rows) {
  ASSIGN_OR_RETURN(const auto row,
                   writing.queryOne("INSERT INTO row_usage VALUES ($1, $2, $3) ON CONFLICT (day, "
                                    "subject) DO UPDATE SET row_count = row_usage.row_count + $3 "
                                    "RETURNING row_count",
                                    {day, subject, rows}));
  return row.value().integer(0);
}

}  // namespace

RowQuota::RowQuota(Store& store, const Clock& clock)
    : store_(store), clock_(clock), timer_(runPeriodically(kReserveKeptFor, [this] {
        giveBack(clock_.now() - kReserveKeptFor);
      })) {}

RowQuota::~RowQuota() { giveBack(Time::max()); }

bool RowQuota::payFromReserve(const std::string& subject, int64_t rows, int64_t per_day,
                              const TimeZone& zone) {
  const Time now = clock_.now();
  const std::lock_guard lock(mutex_);
  const auto found = reserves_.find(subject);
  if (found == reserves_.end()) return false;
  Reserve& reserve = found->second;
  if (reserve.per_day != per_day || reserve.day != zone.dayOf(now) ||
      reserve.rows < std::max<int64_t>(rows, 1))
    return false;
  reserve.rows -= rows;
  reserve.charged_at = now;
  return true;
}

bool RowQuota::chargeAtOnce(const std::string& subject, int64_t rows, int64_t per_day,
                            const TimeZone& zone) {
  Reserve held;
  Reserve next = emptyReserve(per_day, zone);
  const bool is_counted = store_.tryWriteWithoutWaiting([&](Transaction& writing) {
    held = take(subject, next.day);
    return count(writing, subject, rows, zone, held, next);
  });
  if (is_counted || held.rows > 0) keep(subject, is_counted ? next : held);
  return is_counted;
}

Status RowQuota::charge(const std::string& subject, int64_t rows, int64_t per_day,
                        const TimeZone& zone) {
  Reserve next = emptyReserve(per_day, zone);
  const Reserve held = take(subject, next.day);
  Status outcome = store_.transact(Access::WriteBuffered, [&](Transaction& writing) {
    return count(writing, subject, rows, zone, held, next);
  });
  // After any other failure the store may have taken the reserve back, so it is not used again.
  if (outcome) {
    keep(subject, next);
  } else if (outcome.error().code == Code::OverLimit && held.rows > 0) {
    keep(subject, held);
  }
  return outcome;
}

Status RowQuota::count(Transaction& writing, const std::string& subject, int64_t rows,
                       const TimeZone& zone, const Reserve& held, Reserve& next) {
  const Time now = next.charged_at;
  ASSIGN_OR_RETURN(const int64_t total, addRowUsage(writing, subject, next.day, rows - held.rows));
  const int64_t left = std::max<int64_t>(next.per_day - (total - rows), 0);
  // Once nothing is left, an empty answer is refused too: it would still say that nothing matches.
  if (left == 0 || rows > left) {
    return fail(Code::OverLimit, "The limit is {} a day, with {} left. It resets at {}.{}",
                counted(next.per_day, "row"), left, formatTime(zone.startOfDay(next.day + 1)),
                left > 0 ? " Ask for fewer rows, such as with limit." : "");
  }
  if (now - held.charged_at < kBusyWithin) next.rows = (left - rows) / kReserveDivisor;
  if (next.rows > 0) RETURN_IF_ERROR(addRowUsage(writing, subject, next.day, next.rows));
  return {};
}

RowQuota::Reserve RowQuota::emptyReserve(int64_t per_day, const TimeZone& zone) const {
  const Time now = clock_.now();
  return {0, per_day, zone.dayOf(now), now};
}

RowQuota::Reserve RowQuota::take(const std::string& subject, int64_t day) {
  const std::lock_guard lock(mutex_);
  const auto found = reserves_.find(subject);
  if (found == reserves_.end() || found->second.day != day) return {};
  const Reserve whole = found->second;
  found->second.rows = 0;
  return whole;
}

void RowQuota::keep(const std::string& subject, const Reserve& reserve) {
  const std::lock_guard lock(mutex_);
  Reserve& kept = reserves_[subject];
  const bool is_alike = kept.per_day == reserve.per_day && kept.day == reserve.day;
  kept = {reserve.rows + (is_alike ? kept.rows : 0), reserve.per_day, reserve.day,
          reserve.charged_at};
}

void RowQuota::giveBack(Time quiet_since) {
  std::map<std::string, Reserve> unused;  // Sorted, so that two nodes cannot deadlock.
  {
    const std::lock_guard lock(mutex_);
    erase_if(reserves_, [&](const auto& entry) {
      const bool is_quiet = entry.second.charged_at < quiet_since;
      if (is_quiet && entry.second.rows > 0) unused.insert(entry);
      return is_quiet;
    });
  }
  if (unused.empty()) return;
  const Status given = store_.transact(Access::WriteBuffered, [&](Transaction& writing) -> Status {
    for (const auto& [subject, reserve] : unused) {
      RETURN_IF_ERROR(writing.enqueue(
          "UPDATE row_usage SET row_count = row_count - $3 WHERE day = $1 AND subject = $2",
          {reserve.day, subject, reserve.rows}));
    }
    return {};
  });
  if (!given) logFault("giving back rows that were counted ahead", given.error());
}

Status pruneRowUsage(Store& store, Time now) {
  return store.writeOne("DELETE FROM row_usage WHERE day < $1", {TimeZone().dayOf(now) - 1});
}

}  // namespace postern
