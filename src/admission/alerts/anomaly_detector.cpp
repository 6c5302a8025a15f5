#include "admission/alerts/anomaly_detector.h"

#include "base/log.h"
#include "base/periodic.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kSettlingInterval{10};
constexpr std::chrono::minutes kQuietKeptFor{30};
constexpr size_t kMostQuietSubjects = 20'000;
constexpr size_t kSubjectsAtOnce = 100;

bool isCallersFault(Code refusal) {
  return !contains(std::array{Code::Unavailable, Code::NotRecorded, Code::SourceChanged,
                              Code::SourceFault, Code::Timeout, Code::OutcomeUnknown,
                              Code::Tampered, Code::InvalidConfig, Code::Paused},
                   refusal);
}

// Before the state has been asked. A pause must come on time, so there nothing is assumed.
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
      // A failure is logged, and tried again.
      timer_(runPeriodically(kSettlingInterval, [this] { std::ignore = flushAll(); })) {}

Async<void> AnomalyDetector::countRefusal(const Publication& publication, const Caller& caller,
                                          Code refusal) {
  const CallCounts counts{.refusals = isCallersFault(refusal) ? 1 : 0};
  const Status counted_now = co_await count(publication, caller, counts);
  std::ignore = counted_now;  // The call is refused either way, and its count is kept for later.
}

Async<Status> AnomalyDetector::count(const Publication& publication, const Caller& caller,
                                     CallCounts counts) {
  const AlertSettings& settings = publication.settings().alerts;
  if (!settings.enabled || counts.isZero() || !addAndSayIfDue(publication, caller, counts))
    co_return Status();
  const auto job = [&] { return settle({caller.subject}); };
  const Status settled = co_await offload(workers_, "alerts", job);
  if (settled || !settings.pause) co_return Status();
  co_return fail(Code::Unavailable, "The server cannot count this call. Try again shortly.");
}

bool AnomalyDetector::addAndSayIfDue(const Publication& publication, const Caller& caller,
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
  client.unsettled.add(counts);
  entry.unsettled.add(counts);
  return (counts.rows > 0 && entry.unsettled.rows > client.room.rows / 2) ||
         (counts.refusals > 0 && entry.unsettled.refusals > client.room.refusals / 2) ||
         tally.clients.size() > UsageBaseline::kMostConnections;
}

Status AnomalyDetector::flushAll() {
  std::vector<Strings> groups;
  {
    const std::lock_guard settling(settling_mutex_);
    const std::lock_guard lock(mutex_);
    const Time quiet_since =
        entries_.size() > kMostQuietSubjects ? Time::max() : clock_.now() - kQuietKeptFor;
    erase_if(entries_, [&](const auto& entry) {
      return entry.second.unsettled.isZero() && entry.second.settled_at < quiet_since;
    });
    for (const auto& [subject, entry] : entries_) {
      if (entry.unsettled.isZero()) continue;
      if (groups.empty() || groups.back().size() == kSubjectsAtOnce) groups.emplace_back();
      groups.back().push_back(subject);
    }
  }
  for (const Strings& group : groups) RETURN_IF_ERROR(settle(group));
  return {};
}

Status AnomalyDetector::settle(const Strings& subjects) {
  const std::lock_guard settling(settling_mutex_);
  SubjectTallies tallies = take(subjects);
  if (tallies.empty()) return {};
  const auto alerts = flushTallies(store_, tallies, live_, clock_.now());
  takeBack(tallies, alerts.has_value());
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

// What is taken uses up room meanwhile, so that a call which may cross a threshold waits its turn.
SubjectTallies AnomalyDetector::take(const Strings& subjects) {
  SubjectTallies tallies;
  const std::lock_guard lock(mutex_);
  for (const std::string& subject : subjects) {
    const auto found = entries_.find(subject);
    if (found == entries_.end() || found->second.unsettled.isZero()) continue;
    Entry& entry = found->second;
    tallies[subject] = entry.tally;
    for (auto& [id, client] : entry.tally.clients) {
      client.unsettled = {};
      client.room.add(entry.unsettled, -1);
    }
    entry.unsettled = {};
  }
  return tallies;
}

void AnomalyDetector::takeBack(const SubjectTallies& tallies, bool are_settled) {
  const std::lock_guard lock(mutex_);
  for (const auto& [subject, tally] : tallies) {
    Entry& entry = entries_.at(subject);
    auto& clients = entry.tally.clients;
    for (const auto& [id, taken] : tally.clients) {
      SubjectTally::Client& client = clients.at(id);
      if (!are_settled) {
        client.unsettled.add(taken.unsettled);
        entry.unsettled.add(taken.unsettled);
      } else if (live_ && live_->number() == entry.surface) {
        client.room = taken.room;
      }
    }
    entry.settled_at = clock_.now();
    if (clients.size() > UsageBaseline::kMostConnections)
      std::erase_if(clients, [](const auto& client) { return client.second.unsettled.isZero(); });
  }
}

}  // namespace postern
