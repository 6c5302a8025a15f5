#include <optional>

#include "state/store.h"

namespace postern {
namespace {

constexpr std::chrono::hours kLongestStep{1};
constexpr std::chrono::hours kJumpBelievedAfter{24};
constexpr std::chrono::minutes kSavedEvery{1};

struct ClockReadings {
  Time trusted;
  std::optional<Time> jumped;
  Time last;

  ClockReadings after(Time now) const {
    if (now <= trusted + kLongestStep) return {now, {}, now};
    if (!jumped || now < *jumped) return {trusted, now, now};
    if (now < *jumped + kJumpBelievedAfter) return {trusted, jumped, now};
    if (now <= last + kLongestStep) return {now, {}, now};
    return {last, now, now};  // The earlier jump is now believed, and this is a new one.
  }
};

// Before the first reading is saved, the time of the last publish serves as one.
Result<ClockReadings> savedClockReadings(Transaction& reading, Time now) {
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT trusted_at, jumped_at, read_at FROM clock_readings", {}));
  if (row) return ClockReadings{row->time(0), row->timeIfSet(1), row->time(2)};
  ASSIGN_OR_RETURN(
      const auto published,
      reading.queryOne("SELECT published_at FROM publications ORDER BY number DESC LIMIT 1", {}));
  return ClockReadings{published ? published->time(0) : now, {}, Time()};
}

}  // namespace

Result<Time> trustedTime(Store& store, const Clock& clock) {
  const Time now = clock.now();
  ASSIGN_OR_RETURN(const ClockReadings saved, store.read([&](Transaction& reading) {
    return savedClockReadings(reading, now);
  }));
  const ClockReadings next = saved.after(now);
  if (std::chrono::abs(now - saved.last) < kSavedEvery) return next.trusted;
  // If two processes save at once, either reading will do.
  RETURN_IF_ERROR(store.transact(Access::WriteBuffered, [&](Transaction& writing) {
    return writing.enqueue(
        "INSERT INTO clock_readings VALUES (1, $1, $2, $3) ON CONFLICT (id) "
        "DO UPDATE SET trusted_at = $1, jumped_at = $2, read_at = $3",
        {next.trusted, next.jumped, next.last});
  }));
  return next.trusted;
}

}  // namespace postern
