#include "sources/airtable/mirror_source.h"

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "base/log.h"
#include "base/periodic.h"
#include "sources/airtable/mirror_refresher.h"

namespace postern {
namespace {

constexpr std::chrono::milliseconds kLookForMirrorEvery{50};
constexpr std::chrono::milliseconds kWatchEvery{500};

class MirroredRows final : public Rows {
 public:
  MirroredRows(Rows& rows, const Json& mirror) : rows_(rows), mirror_(mirror) {}

  Result<bool> next() override { return rows_.next(); }
  bool endsEarly() const override { return rows_.endsEarly(); }
  Cell cell(size_t index) const override { return rows_.cell(index); }
  Rows& related(size_t include) override { return rows_.related(include); }
  Json mirror() const override { return mirror_; }

 private:
  Rows& rows_;
  const Json& mirror_;
};

// A refresh's fault as an assistant is told of it, which names no table, field or variable.
struct Trouble {
  const char* name;
  Code refusal;
  const char* words;
};

Trouble troubleOf(Code fault) {
  switch (fault) {
    case Code::AuthInvalid:
      return {"token_refused", Code::NotAllowed,
              "Airtable refuses this server's token. Its owner must give it a new one."};
    case Code::AuthMissing:
    case Code::InvalidConfig:
      return {"not_set_up", Code::Unavailable,
              "This server is not set up to reach Airtable. Its owner can run \"postern doctor\"."};
    case Code::SourceChanged:
      return {"base_changed", Code::SourceChanged,
              "The Airtable base no longer matches what was published. Ask its owner to publish "
              "again."};
    case Code::OverLimit:
      return {"calls_spent", Code::Unavailable, "The month's calls to Airtable are spent."};
    case Code::Paused:
      return {"calls_paced", Code::Unavailable,
              "Refreshes are spaced out, so that the month's calls to Airtable last."};
    case Code::RateLimited:
      return {"rate_limited", Code::Unavailable, "Airtable has asked for a pause."};
    default:
      return {"airtable_down", Code::Unavailable, "Airtable cannot be read just now."};
  }
}

// One refresh giving way to another is nothing to tell of.
std::optional<Trouble> troubleIn(const MirrorRefresher::Standing& standing) {
  if (!standing.fault || standing.fault->code == Code::Conflict) return {};
  return troubleOf(standing.fault->code);
}

Json mirrorMember(const MirrorRefresher::Standing& standing, const MirrorStamp& stamp, Time now) {
  Json told{{"as_of", formatTime(stamp.as_of)},
            {"age_seconds", stamp.ageAt(now) / std::chrono::seconds(1)}};
  if (standing.is_refreshing) told["refreshing"] = true;
  Strings notes;
  if (const auto trouble = troubleIn(standing)) {
    told["problem"] = trouble->name;
    notes.push_back(fmt::format(
        "{} This answer is from a copy, which may be used until {}.", trouble->words,
        formatTime(stamp.as_of + std::chrono::hours(standing.spec->settings.max_age_hours))));
  }
  if (stamp.misfits > 0) {
    notes.emplace_back(
        "Some values in Airtable do not fit their fields, and are left out. The owner can list "
        "them with \"postern mirror status\".");
  }
  if (!notes.empty()) told["note"] = join(notes, " ");
  return told;
}

Failure noUsableMirror(const MirrorRefresher::Standing& standing) {
  const auto trouble = troubleIn(standing);
  if (!trouble)
    return fail(Code::Unavailable,
                "The data is being copied from Airtable. Try again in a minute.");
  if (!standing.stamp)
    return fail(trouble->refusal, "{} There is no copy to answer from.", trouble->words);
  return fail(trouble->refusal, "{} The copy, of {}, is more than {} old, so it is not used.",
              trouble->words, formatTime(standing.stamp->as_of),
              counted(standing.spec->settings.max_age_hours, "hour"));
}

}  // namespace

Mirrors::Mirrors(Path folder, Store& store, const Clock& clock)
    : folder_(std::move(folder)), store_(store), clock_(clock), files_(folder_) {}

Mirrors::~Mirrors() {
  const std::lock_guard lock(mutex_);
  for (const auto& [tenant, keeper] : keepers_) keeper->keepOnly({});  // So that all end at once.
}

void Mirrors::startBackgroundWork() {
  watcher_ = runPeriodically(kWatchEvery, [this] { watch(); });
}

Status Mirrors::edit(const Publication& /*publication*/, const Caller& /*caller*/,
                     const EditWork& /*work*/) {
  return mirrorIsReadOnly();
}

// Whoever waits for a first copy does so on a timer, and holds no thread.
Async<Status> Mirrors::read(const Plan& plan, const RowReader& reader) {
  const Deadline patience = plan.deadlineFromNow();
  while (true) {
    const Deadline deadline = plan.deadlineFromNow();
    const bool may_wait = watcher_.joinable() && std::chrono::steady_clock::now() < patience;
    Progress progress{};
    const std::function<Status()> job = [&]() -> Status {
      ASSIGN_OR_RETURN(progress, tryToRead(plan, deadline, may_wait, reader));
      return {};
    };
    const Status tried = co_await threads_.run(plan.caller(), job);
    if (!tried || progress == Progress::Answered) co_return tried;
    const auto loop = co_await boost::asio::this_coro::executor;
    boost::asio::steady_timer timer(loop, kLookForMirrorEvery);
    co_await timer.async_wait(boost::asio::use_awaitable);
  }
}

Result<Mirrors::Progress> Mirrors::tryToRead(const Plan& plan, Deadline deadline, bool may_wait,
                                             const RowReader& reader) {
  const bool is_command = !watcher_.joinable();
  const Tenant& tenant = plan.caller().tenant;
  const auto standing = keeperOf(tenant).use(*plan.publication(), tenant, is_command);
  if (!standing) {
    return fail(
        {Code::Unavailable, troubleOf(Code::InvalidConfig).words, standing.error().message});
  }
  if (!standing->is_usable || !standing->stamp) {
    if (standing->is_refreshing && may_wait) return Progress::Waiting;
    return noUsableMirror(*standing);
  }
  // The file may be newer by now, but never older.
  const Json told = mirrorMember(*standing, *standing->stamp, clock_.now());
  RETURN_IF_ERROR(files_.readNow(standing->spec->file, plan,
                                 is_command ? plan.deadlineFromNow() : deadline, [&](Rows& rows) {
                                   MirroredRows mirrored(rows, told);
                                   return reader(mirrored);
                                 }));
  return Progress::Answered;
}

MirrorRefresher& Mirrors::keeperOf(const Tenant& tenant) {
  const std::lock_guard lock(mutex_);
  auto& keeper = keepers_[tenant.source.empty() ? "" : tenant.id];
  if (!keeper) keeper = std::make_unique<MirrorRefresher>(folder_, store_, clock_);
  return *keeper;
}

Status Mirrors::dropUnwanted() {
  RETURN_IF_ERROR(sweepMirrors(folder_, store_));
  ASSIGN_OR_RETURN(const auto wanted, wantedMirrors(folder_, store_));
  const std::lock_guard lock(mutex_);
  for (const auto& [tenant, keeper] : keepers_) keeper->keepOnly(wanted);
  return {};
}

// Disabling a tenant and publishing both raise the revision.
void Mirrors::watch() {
  if (std::error_code error; !std::filesystem::exists(mirrorFolder(folder_), error)) return;
  if (const auto revision = store_.revision(); revision && *revision != swept_revision_) {
    const Status dropped = dropUnwanted();
    if (dropped) swept_revision_ = *revision;
    if (!dropped && std::exchange(logged_revision_, *revision) != *revision)
      logFault("deleting mirrors", dropped.error());
  }
}

}  // namespace postern
