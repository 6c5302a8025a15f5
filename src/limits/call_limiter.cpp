#include "limits/call_limiter.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kCallWindow = std::chrono::minutes(1);
constexpr size_t kMostCounters = 6;

}  // namespace

// One caller's calls would only queue for its row, so they get one thread.
CallLimiter::CallLimiter(Store& store, const Clock& clock)
    : store_(store), clock_(clock), local_(clock, kCallWindow), workers_(kMostCounters, 1) {}

Async<Result<std::chrono::seconds>> CallLimiter::admit(const std::string& subject, int64_t limit,
                                                       int64_t cost) {
  if (!store_.isShared()) co_return local_.admit(subject, limit, cost);
  const auto job = [&, failures = failures_.load()]() -> Result<std::chrono::seconds> {
    // Those who queued behind a failure do not each wait for their own.
    if (failures != failures_) return fail(Code::Unavailable, "Calls cannot be counted.");
    auto wait = admitShared(subject, limit, cost);
    if (!wait) ++failures_;
    return wait;
  };
  co_return co_await offload(workers_, subject, job);
}

Result<std::chrono::seconds> CallLimiter::admitShared(const std::string& subject, int64_t limit,
                                                      int64_t cost) {
  std::chrono::seconds wait{};
  RETURN_IF_ERROR(store_.transact(Access::WriteBuffered, [&](Transaction& writing) -> Status {
    // This locks the row, whether or not it was there.
    ASSIGN_OR_RETURN(
        const auto row,
        writing.queryOne("INSERT INTO call_usage VALUES ($1, '', $2) ON CONFLICT (subject) "
                         "DO UPDATE SET expires_at = $2 RETURNING slots",
                         {subject, Time(clock_.now() + 2 * kCallWindow)}));
    SlidingWindow window = SlidingWindow::decode(kCallWindow, row.value().text(0));
    wait = window.admit(clock_.now(), limit, cost);
    return writing.enqueue("UPDATE call_usage SET slots = $2 WHERE subject = $1",
                           {subject, window.encode()});
  }));
  return wait;
}

Status pruneCallUsage(Store& store, Time now) {
  return store.write([&](Transaction& writing) {
    return writing.enqueue("DELETE FROM call_usage WHERE expires_at <= $1", {now});
  });
}

}  // namespace postern
