#include "limits/row_quota.h"

#include <algorithm>

#include "base/text.h"

namespace postern {
namespace {

std::chrono::sys_days dayOf(Time time) { return std::chrono::floor<std::chrono::days>(time); }

}  // namespace

Status chargeRows(Store& store, const std::string& subject, int64_t rows, int64_t per_day,
                  Time now) {
  const int64_t day = dayOf(now).time_since_epoch().count();
  return store.transact(Access::WriteBuffered, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const auto row,
                     writing.queryOne("INSERT INTO row_usage VALUES ($1, $2, $3) ON CONFLICT (day, "
                                      "subject) DO UPDATE SET row_count = row_usage.row_count + $3 "
                                      "RETURNING row_count",
                                      {day, subject, rows}));
    const int64_t left = std::max<int64_t>(per_day - (row.value().integer(0) - rows), 0);
    // Once nothing is left, an empty answer is refused too: it would still say that nothing
    // matches.
    if (left > 0 && rows <= left) return {};
    return fail(Code::OverLimit, "The limit is {} a day, with {} left. It resets at {}.{}",
                counted(per_day, "row"), left, formatTime(dayOf(now) + std::chrono::days(1)),
                left > 0 ? " Ask for fewer rows, such as with limit." : "");
  });
}

Status pruneRowUsage(Store& store, Time now) {
  return store.write([&](Transaction& writing) -> Status {
    RETURN_IF_ERROR(writing.execute("DELETE FROM row_usage WHERE day < $1",
                                    {dayOf(now).time_since_epoch().count()}));
    return {};
  });
}

}  // namespace postern
