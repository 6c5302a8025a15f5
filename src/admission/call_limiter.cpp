#include "admission/call_limiter.h"

#include "base/log.h"
#include "base/periodic.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kCallWindow = std::chrono::minutes(1);
constexpr size_t kMostCounters = 6;
constexpr std::chrono::milliseconds kLookInterval{250};

}  // namespace

// Each caller gets one thread, since more would only queue for the lock on that caller's row.
CallLimiter::CallLimiter(Store& store, const Clock& clock)
    : store_(store),
      clock_(clock),
      local_(clock, kCallWindow),
      counts_in_store_(store.isShared() || store.hasOtherServers()),
      workers_(kMostCounters, 1) {
  if (store.isShared()) return;
  if (counts_in_store_) std::this_thread::sleep_for(2 * kLookInterval);
  watcher_ = runPeriodically(kLookInterval, [this] { lookForOtherServers(); });
}

Async<Result<std::chrono::seconds>> CallLimiter::admit(const std::string& subject, int64_t limit,
                                                       int64_t cost) {
  if (!counts_in_store_) co_return local_.admit(subject, limit, cost);
  const auto job = [&, failures = failures_.load()]() -> Result<std::chrono::seconds> {
    // Calls that queued behind a failure fail at once, so that each does not wait for a timeout.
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
  RETURN_IF_ERROR(store_.transact(Access::WriteBuffered, [&](Transaction& writing) {
    return changeWindow(writing, subject, [&](SlidingWindow& window, Time now) {
      wait = window.admit(now, limit, cost);
    });
  }));
  // The local count is kept too, for use when the other servers stop.
  if (wait.count() == 0 && !store_.isShared()) (void)local_.admit(subject, limit, cost);
  return wait;
}

Status CallLimiter::changeWindow(Transaction& writing, const std::string& subject,
                                 const std::function<void(SlidingWindow&, Time)>& change) {
  // The upsert locks the row, whether or not it existed.
  ASSIGN_OR_RETURN(
      const auto row,
      writing.queryOne("INSERT INTO call_usage VALUES ($1, '', $2) ON CONFLICT (subject) "
                       "DO UPDATE SET expires_at = $2 RETURNING slots",
                       {subject, Time(clock_.now() + 2 * kCallWindow)}));
  SlidingWindow window = SlidingWindow::decode(kCallWindow, row.value().text(0));
  change(window, store_.isShared() ? clock_.now() : clock_.steady());
  return writing.enqueue("UPDATE call_usage SET slots = $2 WHERE subject = $1",
                         {subject, window.encode()});
}

void CallLimiter::lookForOtherServers() {
  const bool has_others = store_.hasOtherServers();
  if (counts_in_store_.exchange(has_others) || !has_others) return;
  const Status handed = store_.transact(Access::WriteBuffered, [&](Transaction& writing) -> Status {
    for (auto& own : local_.windows()) {
      // The store may still hold some of the same calls, so the two are not added up.
      RETURN_IF_ERROR(changeWindow(writing, own.first, [&](SlidingWindow& stored, Time now) {
        if (own.second.totalAt(now) > stored.totalAt(now)) stored = own.second;
      }));
    }
    return {};
  });
  if (!handed) logFault("sharing the count of calls with another server", handed.error());
}

Status pruneCallUsage(Store& store, Time now) {
  return store.writeOne("DELETE FROM call_usage WHERE expires_at <= $1", {now});
}

}  // namespace postern
