#include "admission/snapshot.h"

#include "admission/alerts/alert_records.h"
#include "config/history.h"
#include "http/url.h"

namespace postern {
namespace {

Result<Strings> originsOf(const Settings& settings, const Address& address) {
  if (!address.public_origin.empty()) return Strings{address.public_origin};
  if (!settings.url.empty()) return Strings{settings.url};
  Strings hosts{"127.0.0.1", "localhost", "[::1]"};
  const auto listened =
      std::find(hosts.begin(), hosts.end(), address.host == "::1" ? "[::1]" : address.host);
  if (listened != hosts.end()) {
    std::iter_swap(hosts.begin(), listened);
  } else if (address.host != "0.0.0.0" && address.host != "::") {
    return fail(Code::InvalidConfig, "Serving on {} needs a public address. {} --url https://HOST.",
                address.host, address.has_tls ? "Add" : "Put HTTPS in front of Postern, and add");
  }
  const std::string_view scheme = address.has_tls ? "https" : "http";
  for (std::string& host : hosts)
    host = parseUrl(fmt::format("{}://{}:{}", scheme, host, address.port)).value().origin();
  return hosts;
}

}  // namespace

Result<SnapshotPtr> Snapshot::read(Store& store, int64_t revision, const Snapshot* previous,
                                   const Address& address) {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->revision_ = revision;
  RETURN_IF_ERROR(
      store.read([&](Transaction& reading) { return snapshot->readRestrictions(reading); }));
  ASSIGN_OR_RETURN(
      snapshot->publication_,
      requirePublication(store, previous != nullptr ? previous->publication_ : nullptr));
  RETURN_IF_ERROR(snapshot->addSites(address));
  return SnapshotPtr(snapshot);
}

Status Snapshot::readRestrictions(Transaction& reading) {
  ASSIGN_OR_RETURN(switches_, Switches::read(reading));
  ASSIGN_OR_RETURN(paused_subjects_, pausedSubjects(reading));
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query("SELECT tenant, user_id, client FROM connection_settings WHERE mode = 'paused'",
                    {}));
  for (const StateRow& row : rows)
    paused_connections_.insert({row.text(0), row.text(1), row.text(2)});
  return {};
}

Status Snapshot::addSites(const Address& address) {
  const Publication& live = *publication_;
  ASSIGN_OR_RETURN(const Strings origins, originsOf(live.settings(), address));
  const RoleNames roles(live);
  for (const std::string& origin : origins) {
    sites_.push_back({origin, origins, live.settings(), live.number(), live.epoch(),
                      live.surface().scope_prefix, live.isWritable(), roles});
    std::erase(sites_.back().other_origins, origin);
  }
  hosts_ = live.settings().allowed_hosts;
  hosts_.insert(hosts_.end(), {"127.0.0.1", "localhost", "[::1]", lowerAscii(address.host),
                               parseUrl(origins[0]).value().host});
  return {};
}

bool Snapshot::isListedAsPaused(const Caller& caller) const {
  return caller.user && !paused_connections_.empty() &&
         paused_connections_.contains({caller.tenant.id, caller.user->id, caller.assistant()});
}

const Site& Snapshot::siteFor(std::string_view host_header) const {
  for (const Site& site : sites_) {
    if (equalsIgnoringCase(std::string_view(site.origin).substr(site.origin.rfind('/') + 1),
                           host_header))
      return site;
  }
  return sites_[0];
}

Status Snapshot::checkHost(std::string_view host_header) const {
  const std::string host = lowerAscii(host_header);
  const size_t colon = host.rfind(':');
  const bool has_port = colon != std::string::npos && parseInteger(host.substr(colon + 1));
  if (host.empty() || contains(hosts_, host) ||
      (has_port && contains(hosts_, host.substr(0, colon))))
    return {};
  return fail(
      Code::BadOrigin,
      R"(This server does not answer to the host {}. If that is its public address, serve it with --url. If a proxy sends it, add it to "allowed_hosts" and publish.)",
      inQuotes(host_header));
}

Status Snapshot::checkOrigin(std::string_view origin_header) const {
  if (origin_header.empty()) return {};
  const auto url = parseUrl(origin_header);
  if (url && ((url->isOrigin() && url->isLoopback()) || url->origin() == sites_[0].origin ||
              contains(publication_->settings().allowed_origins, url->origin()))) {
    return {};
  }
  return fail(
      Code::BadOrigin,
      R"(Pages of {} may not call this server. Its owner can add them to "allowed_origins".)",
      inQuotes(origin_header));
}

bool SnapshotCache::isCurrent(const Snapshot& snapshot) {
  const auto revision = store_.revisionIfCached();
  return revision && *revision && **revision == snapshot.revision();
}

SnapshotPtr SnapshotCache::atHand() {
  SnapshotPtr known = latest();
  return known && isCurrent(*known) ? known : nullptr;
}

Async<Result<SnapshotPtr>> SnapshotCache::current() {
  if (SnapshotPtr known = atHand()) co_return known;
  if (const auto revision = store_.revisionIfCached(); revision && !*revision)
    co_return fail(revision->error());
  const auto job = [&] { return load(); };
  co_return co_await offload(workers_, "snapshot", job);
}

// The revision is read first, so everything in the snapshot is at least as new as it.
Result<SnapshotPtr> SnapshotCache::load() {
  const std::lock_guard loading(loading_mutex_);
  ASSIGN_OR_RETURN(const int64_t revision, store_.revision());
  const SnapshotPtr known = latest();
  if (known && known->revision() == revision) return known;
  ASSIGN_OR_RETURN(SnapshotPtr snapshot, Snapshot::read(store_, revision, known.get(), address_));
  const std::lock_guard lock(latest_mutex_);
  return latest_ = std::move(snapshot);
}

SnapshotPtr SnapshotCache::latest() {
  const std::lock_guard lock(latest_mutex_);
  return latest_;
}

}  // namespace postern
