#include "base/log.h"
#include "sources/airtable/mirror_source.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kFirstBackoff{2};

}  // namespace

// Call this with the lock held.
MirrorRefresher::Condition MirrorRefresher::condition() {
  // Another process of this node may replace the file at any time.
  if (const FileStamp version = FileStamp::of(spec_->file); version != version_ || !stamp_) {
    stamp_ = version == FileStamp() ? std::nullopt : readStamp(*spec_);
    version_ = version;
  }
  if (stamp_ && stamp_->as_of > failed_at_) fault_.reset();
  const std::chrono::hours oldest(spec_->settings.max_age_hours);
  return {spec_, stamp_, stamp_ && stamp_->ageAt(clock_.now()) <= oldest, !refreshing_.empty(),
          fault_};
}

Result<MirrorRefresher::Condition> MirrorRefresher::use(const Publication& publication,
                                                        const Tenant& tenant,
                                                        bool waits_for_refresh) {
  std::unique_lock lock(mutex_);
  if (publication.number() != publication_) {
    ASSIGN_OR_RETURN(MirrorSpec spec, MirrorSpec::of(folder_, publication, tenant));
    spec_ = std::make_shared<const MirrorSpec>(std::move(spec));
    publication_ = publication.number();
    fault_.reset();
  }
  Condition found = condition();
  const Time now = clock_.now();
  const bool is_fresh = found.stamp && found.stamp->ageAt(now) <
                                           std::chrono::minutes(spec_->settings.refresh_minutes);
  if (is_fresh || found.is_refreshing || (fault_ && std::chrono::abs(now - failed_at_) < backoff_))
    return found;

  if (waits_for_refresh) {
    refreshing_ = spec_->file;
    lock.unlock();
    refresh(*found.spec, {.waits = !found.is_usable});
    lock.lock();
    spec_ = found.spec;
    return condition();
  }
  thread_ = std::jthread(
      [this, spec = spec_](std::stop_token stop) { refresh(*spec, {.stop = std::move(stop)}); });
  refreshing_ = spec_->file;
  found.is_refreshing = true;
  return found;
}

void MirrorRefresher::refresh(const MirrorSpec& spec, const RefreshRequest& request) {
  Result<RefreshOutcome> outcome;
  try {
    outcome = refreshMirror(folder_, store_, clock_, spec, request);
  } catch (const std::exception& thrown) {
    outcome = fail({Code::Unavailable, "The refresh broke off.", thrown.what()});
  }
  if (!outcome && outcome.error().code != Code::Conflict && outcome.error().code != Code::Paused)
    logFault("refreshing the mirror of tenant " + spec.tenant, outcome.error());
  const std::lock_guard lock(mutex_);
  refreshing_.clear();
  if (outcome) fault_.reset();
  if (outcome || spec.file != spec_->file) return;
  backoff_ = fault_ ? std::min<std::chrono::seconds>(
                          2 * backoff_, std::chrono::minutes(spec.settings.refresh_minutes))
                    : kFirstBackoff;
  fault_ = outcome.error();
  failed_at_ = clock_.now();
}

void MirrorRefresher::keepOnly(const std::vector<Path>& wanted) {
  const std::lock_guard lock(mutex_);
  if (!refreshing_.empty() && !contains(wanted, refreshing_)) thread_.request_stop();
}

}  // namespace postern
