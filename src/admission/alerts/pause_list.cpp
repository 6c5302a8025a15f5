#include "admission/alerts/pause_list.h"

#include "admission/alerts/alert_records.h"

namespace postern {

Async<Status> PauseList::check(const Publication& publication, const Caller& caller) {
  Result<ReadingPtr> reading = atHand(publication);
  if (*reading == nullptr) {
    const auto job = [&] { return load(publication); };
    reading = co_await offload(workers_, "pauses", job);
    if (!reading) co_return fail(reading.error());
  }
  if (!(*reading)->subjects.contains(caller.subject)) co_return Status();
  co_return fail(Code::Paused,
                 "Access is paused because of unusual activity. Connecting again does not help: "
                 "tell the person to ask the server's owner to resume it.");
}

bool PauseList::listsConnection(const Caller& caller) {
  const std::lock_guard lock(mutex_);
  return caller.user && latest_ && !latest_->connections.empty() &&
         latest_->connections.contains({caller.tenant.id, caller.user->id, caller.assistant()});
}

PauseList::ReadingPtr PauseList::atHand(const Publication& publication) {
  ReadingPtr known;
  {
    const std::lock_guard lock(mutex_);
    known = latest_;
  }
  if (!known || known->surface != publication.number()) return nullptr;
  // Under such a publication the list cannot grow, so it costs nothing.
  if (known->subjects.empty() && !publication.settings().alerts.pauses() &&
      !publication.isWritable())
    return known;
  const auto revision = store_.revisionAtHand();
  return revision && *revision && **revision == known->revision ? known : nullptr;
}

// The revision is read first, so the list is at least as new as it.
Result<PauseList::ReadingPtr> PauseList::load(const Publication& publication) {
  ASSIGN_OR_RETURN(const int64_t revision, store_.revision());
  if (ReadingPtr known = atHand(publication)) return known;
  ASSIGN_OR_RETURN(auto subjects, store_.read(pausedSubjects));
  ASSIGN_OR_RETURN(auto connections, store_.read(pausedConnections));
  auto reading = std::make_shared<const Reading>(
      Reading{publication.number(), revision, std::move(subjects), std::move(connections)});
  const std::lock_guard lock(mutex_);
  if (!latest_ || latest_->revision <= revision) latest_ = reading;
  return reading;
}

}  // namespace postern
