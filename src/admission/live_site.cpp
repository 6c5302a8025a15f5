#include "admission/live_site.h"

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

Result<SnapshotPtr> Snapshot::make(int64_t revision, PublicationPtr publication,
                                   const Address& address) {
  const Settings& settings = publication->settings();
  ASSIGN_OR_RETURN(const Strings origins, originsOf(settings, address));
  auto snapshot = std::make_shared<Snapshot>();
  const RoleNames roles(*publication);
  for (const std::string& origin : origins) {
    Site site{origin,
              origins,
              settings,
              publication->number(),
              publication->epoch(),
              publication->surface().scope_prefix,
              publication->isWritable(),
              roles};
    std::erase(site.other_origins, origin);
    snapshot->sites_.push_back(std::move(site));
  }
  snapshot->hosts_ = settings.allowed_hosts;
  snapshot->hosts_.insert(snapshot->hosts_.end(),
                          {"127.0.0.1", "localhost", "[::1]", lowerAscii(address.host),
                           parseUrl(origins[0]).value().host});
  snapshot->revision_ = revision;
  snapshot->publication_ = std::move(publication);
  return SnapshotPtr(snapshot);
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

SnapshotPtr LiveSite::atHand() {
  const auto revision = store_.revisionAtHand();
  SnapshotPtr known = latest();
  return known && revision && *revision && **revision == known->revision() ? known : nullptr;
}

Async<Result<SnapshotPtr>> LiveSite::current() {
  if (SnapshotPtr known = atHand()) co_return known;
  if (const auto revision = store_.revisionAtHand(); revision && !*revision)
    co_return fail(revision->error());
  const auto job = [&] { return load(); };
  co_return co_await offload(workers_, "snapshot", job);
}

// The revision is read first, so the publication is at least as new as it.
Result<SnapshotPtr> LiveSite::load() {
  const std::lock_guard loading(loading_mutex_);
  ASSIGN_OR_RETURN(const int64_t revision, store_.revision());
  const SnapshotPtr known = latest();
  if (known && known->revision() == revision) return known;
  RETURN_IF_ERROR(switches_.reload(store_));
  ASSIGN_OR_RETURN(PublicationPtr publication,
                   requirePublication(store_, known ? known->publication() : nullptr));
  ASSIGN_OR_RETURN(SnapshotPtr snapshot,
                   Snapshot::make(revision, std::move(publication), address_));
  const std::lock_guard lock(latest_mutex_);
  return latest_ = std::move(snapshot);
}

SnapshotPtr LiveSite::latest() {
  const std::lock_guard lock(latest_mutex_);
  return latest_;
}

}  // namespace postern
