#include "admission/alerts/anomaly_detector.h"

#include "base/log.h"
#include "base/periodic.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kFlushInterval{10};
constexpr std::chrono::minutes kQuietKeptFor{30};
constexpr size_t kMostQuietSubjects = 20'000;
constexpr size_t kSubjectsAtOnce = 100;

bool isCallersFault(Code refusal) {
  return !contains(std::array{Code::Unavailable, Code::NotRecorded, Code::SourceChanged,
                              Code::SourceFault, Code::Timeout, Code::OutcomeUnknown,
                              Code::Tampered, Code::InvalidConfig, Code::Paused},
                   refusal);
}

// Returns the room that a client is assumed to have until its first flush. If alerts pause, none is
// assumed, because a pause must not come late.
CallCounts assumedRoom(const AlertSettings& settings) {
  if (settings.pause) return {};
  return {std::min(settings.rows_floor, settings.rows_when_new), settings.refusals_per_hour};
}

}  // namespace

AnomalyDetector::AnomalyDetector(Store& store, const Clock& clock, WorkerPool& workers,
                                 AlertListener on_alert)
    : store_(store),
      clock_(clock),
      workers_(workers),
      on_alert_(std::move(on_alert)),
      // A failed flush is logged, and its counts go with the next.
      timer_(runPeriodically(kFlushInterval, [this] { std::ignore = flushAll(); })) {}

Async<void> AnomalyDetector::countRefusal(const Publication& publication, const Caller& caller,
                                          Code refusal) {
  const CallCounts counts{.refusals = isCallersFault(refusal) ? 1 : 0};
  const Status counted_now = co_await count(publication, caller, counts);
  std::ignore = counted_now;  // The call is refused either way, and its count is kept for later.
}

Async<Status> AnomalyDetector::count(const Publication& publication, const Caller& caller,
                                     CallCounts counts) {
  const AlertSettings& settings = publication.settings().alerts;
  if (!settings.enabled || counts.isZero() || !addAndCheckIfDue(publication, caller, counts))
    co_return Status();
  const auto job = [&] { return flush({caller.subject}); };
  const Status flushed = co_await offload(workers_, "alerts", job);
  if (flushed || !settings.pause) co_return Status();
  co_return fail(Code::Unavailable, "The server cannot count this call. Try again shortly.");
}

bool AnomalyDetector::addAndCheckIfDue(const Publication& publication, const Caller& caller,
                                       CallCounts counts) {
  const CallCounts assumed = assumedRoom(publication.settings().alerts);
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[caller.subject];
  SubjectTally& tally = entry.tally;
  if (entry.surface < publication.number()) {
    entry.surface = publication.number();
    tally.tenant = caller.tenant.id;
    tally.user = caller.user ? caller.user->id : "";
    for (auto& [id, client] : tally.clients) client.room = assumed;
  }
  const auto [place, is_new] = tally.clients.try_emplace(caller.assistant());
  SubjectTally::Client& client = place->second;
  if (is_new) client = {.auth = caller.auth, .host = caller.host, .room = assumed};
  client.pending.add(counts);
  entry.pending.add(counts);
  return (counts.rows > 0 && entry.pending.rows > client.room.rows / 2) ||
         (counts.refusals > 0 && entry.pending.refusals > client.room.refusals / 2) ||
         tally.clients.size() > UsageBaseline::kMostConnections;
}

Status AnomalyDetector::flushAll() {
  std::vector<Strings> groups;
  {
    const std::lock_guard flushing(flushing_mutex_);
    const std::lock_guard lock(mutex_);
    const Time quiet_since =
        entries_.size() > kMostQuietSubjects ? Time::max() : clock_.now() - kQuietKeptFor;
    erase_if(entries_, [&](const auto& entry) {
      return entry.second.pending.isZero() && entry.second.flushed_at < quiet_since;
    });
    for (const auto& [subject, entry] : entries_) {
      if (entry.pending.isZero()) continue;
      if (groups.empty() || groups.back().size() == kSubjectsAtOnce) groups.emplace_back();
      groups.back().push_back(subject);
    }
  }
  for (const Strings& group : groups) RETURN_IF_ERROR(flush(group));
  return {};
}

Status AnomalyDetector::flush(const Strings& subjects) {
  const std::lock_guard flushing(flushing_mutex_);
  SubjectTallies tallies = takePending(subjects);
  if (tallies.empty()) return {};
  const auto alerts = flushTallies(store_, tallies, live_, clock_.now());
  finishFlush(tallies, alerts.has_value());
  if (!alerts) {
    logFault("counting for alerts", alerts.error());
    return fail(alerts.error());
  }
  for (const Alert& alert : *alerts) {
    logWarning(alert.sentence());
    on_alert_(alert, live_->settings().alerts);
  }
  return {};
}

// Moves the pending counts out, to be flushed. They are subtracted from the room meanwhile, so that
// a call which may cross a threshold waits for a flush of its own.
SubjectTallies AnomalyDetector::takePending(const Strings& subjects) {
  SubjectTallies tallies;
  const std::lock_guard lock(mutex_);
  for (const std::string& subject : subjects) {
    const auto found = entries_.find(subject);
    if (found == entries_.end() || found->second.pending.isZero()) continue;
    Entry& entry = found->second;
    tallies[subject] = entry.tally;
    for (auto& [id, client] : entry.tally.clients) {
      client.pending = {};
      client.room.add(entry.pending, -1);
    }
    entry.pending = {};
  }
  return tallies;
}

void AnomalyDetector::finishFlush(const SubjectTallies& tallies, bool are_flushed) {
  const std::lock_guard lock(mutex_);
  for (const auto& [subject, tally] : tallies) {
    Entry& entry = entries_.at(subject);
    auto& clients = entry.tally.clients;
    for (const auto& [id, taken] : tally.clients) {
      SubjectTally::Client& client = clients.at(id);
      if (!are_flushed) {
        client.pending.add(taken.pending);
        entry.pending.add(taken.pending);
      } else if (live_ && live_->number() == entry.surface) {
        client.room = taken.room;
      }
    }
    entry.flushed_at = clock_.now();
    if (clients.size() > UsageBaseline::kMostConnections)
      std::erase_if(clients, [](const auto& client) { return client.second.pending.isZero(); });
  }
}

}  // namespace postern
