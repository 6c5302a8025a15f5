#include "alerts/pause_list.h"

#include "alerts/alert_records.h"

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

PauseList::ReadingPtr PauseList::atHand(const Publication& publication) {
  ReadingPtr known;
  {
    const std::lock_guard lock(mutex_);
    known = latest_;
  }
  if (!known || known->surface != publication.number()) return nullptr;
  // Under such a publication the list cannot grow, so it costs nothing.
  if (known->subjects.empty() && !publication.settings().alerts.pauses()) return known;
  const auto revision = store_.revisionAtHand();
  return revision && *revision && **revision == known->revision ? known : nullptr;
}

// The revision is read first, so the list is at least as new as it.
Result<PauseList::ReadingPtr> PauseList::load(const Publication& publication) {
  ASSIGN_OR_RETURN(const int64_t revision, store_.revision());
  if (ReadingPtr known = atHand(publication)) return known;
  ASSIGN_OR_RETURN(auto subjects, store_.read(pausedSubjects));
  auto reading =
      std::make_shared<const Reading>(Reading{publication.number(), revision, std::move(subjects)});
  const std::lock_guard lock(mutex_);
  return latest_ = std::move(reading);
}

}  // namespace postern
