#include "sources/airtable/mirror_source.h"

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "base/log.h"
#include "base/periodic.h"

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
struct PublicFault {
  const char* name;
  Code refusal;
  const char* words;
};

PublicFault publicFaultOf(Code fault) {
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

// A Conflict only means that one refresh gave way to another, so it is not reported.
std::optional<PublicFault> publicFaultIn(const MirrorRefresher::Condition& condition) {
  if (!condition.fault || condition.fault->code == Code::Conflict) return {};
  return publicFaultOf(condition.fault->code);
}

Json mirrorMember(const MirrorRefresher::Condition& condition, const MirrorStamp& stamp, Time now) {
  Json told{{"as_of", formatTime(stamp.as_of)},
            {"age_seconds", stamp.ageAt(now) / std::chrono::seconds(1)}};
  if (condition.is_refreshing) told["refreshing"] = true;
  Strings notes;
  if (const auto fault = publicFaultIn(condition)) {
    told["problem"] = fault->name;
    notes.push_back(fmt::format(
        "{} This answer is from a copy, which may be used until {}.", fault->words,
        formatTime(stamp.as_of + std::chrono::hours(condition.spec->settings.max_age_hours))));
  }
  if (stamp.misfits > 0) {
    notes.emplace_back(
        "Some values in Airtable do not fit their fields, and are left out. The owner can list "
        "them with \"postern mirror status\".");
  }
  if (!notes.empty()) told["note"] = join(notes, " ");
  return told;
}

Failure noUsableMirror(const MirrorRefresher::Condition& condition) {
  const auto fault = publicFaultIn(condition);
  if (!fault)
    return fail(Code::Unavailable,
                "The data is being copied from Airtable. Try again in a minute.");
  if (!condition.stamp)
    return fail(fault->refusal, "{} There is no copy to answer from.", fault->words);
  return fail(fault->refusal, "{} The copy, of {}, is more than {} old, so it is not used.",
              fault->words, formatTime(condition.stamp->as_of),
              counted(condition.spec->settings.max_age_hours, "hour"));
}

}  // namespace

MirrorSource::MirrorSource(Path folder, Store& store, const Clock& clock)
    : folder_(std::move(folder)), store_(store), clock_(clock), files_(folder_) {}

MirrorSource::~MirrorSource() {
  const std::lock_guard lock(mutex_);
  // They then stop in parallel.
  for (const auto& [tenant, refresher] : refreshers_) refresher->keepOnly({});
}

void MirrorSource::startBackgroundWork() {
  watcher_ = runPeriodically(kWatchEvery, [this] { watch(); });
}

Status MirrorSource::edit(const Publication& /*publication*/, const Caller& /*caller*/,
                          const EditWork& /*work*/) {
  return mirrorIsReadOnly();
}

// A call that waits for a first copy does so on a timer, and holds no thread.
Async<Status> MirrorSource::read(const Plan& plan, const RowReader& reader) {
  const Deadline wait_until = plan.deadlineFromNow();
  while (true) {
    const Deadline deadline = plan.deadlineFromNow();
    const bool may_wait = watcher_.joinable() && std::chrono::steady_clock::now() < wait_until;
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

Result<MirrorSource::Progress> MirrorSource::tryToRead(const Plan& plan, Deadline deadline,
                                                       bool may_wait, const RowReader& reader) {
  const bool is_command = !watcher_.joinable();
  const Tenant& tenant = plan.caller().tenant;
  const auto condition = refresherOf(tenant).use(*plan.publication(), tenant, is_command);
  if (!condition) {
    return fail(
        {Code::Unavailable, publicFaultOf(Code::InvalidConfig).words, condition.error().message});
  }
  if (!condition->is_usable || !condition->stamp) {
    if (condition->is_refreshing && may_wait) return Progress::Waiting;
    return noUsableMirror(*condition);
  }
  // The file may by now be newer than the stamp says, but never older.
  const Json told = mirrorMember(*condition, *condition->stamp, clock_.now());
  RETURN_IF_ERROR(files_.readNow(condition->spec->file, plan,
                                 is_command ? plan.deadlineFromNow() : deadline, [&](Rows& rows) {
                                   MirroredRows mirrored(rows, told);
                                   return reader(mirrored);
                                 }));
  return Progress::Answered;
}

MirrorRefresher& MirrorSource::refresherOf(const Tenant& tenant) {
  const std::lock_guard lock(mutex_);
  auto& refresher = refreshers_[tenant.source.empty() ? "" : tenant.id];
  if (!refresher) refresher = std::make_unique<MirrorRefresher>(folder_, store_, clock_);
  return *refresher;
}

Status MirrorSource::dropUnwanted() {
  RETURN_IF_ERROR(sweepMirrors(folder_, store_));
  ASSIGN_OR_RETURN(const auto wanted, wantedMirrors(folder_, store_));
  const std::lock_guard lock(mutex_);
  for (const auto& [tenant, refresher] : refreshers_) refresher->keepOnly(wanted);
  return {};
}

// Disabling a tenant and publishing both raise the revision.
void MirrorSource::watch() {
  if (std::error_code error; !std::filesystem::exists(mirrorFolder(folder_), error)) return;
  if (const auto revision = store_.revision(); revision && *revision != swept_revision_) {
    const Status dropped = dropUnwanted();
    if (dropped) swept_revision_ = *revision;
    if (!dropped && std::exchange(logged_revision_, *revision) != *revision)
      logFault("deleting mirrors", dropped.error());
  }
}

}  // namespace postern
