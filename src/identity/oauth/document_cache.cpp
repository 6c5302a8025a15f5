#include "identity/oauth/document_cache.h"

#include "base/log.h"
#include "http/fetch.h"
#include "identity/oauth/protocol.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kShortestCaching{30};
constexpr std::chrono::seconds kDefaultCaching = std::chrono::minutes(5);
constexpr std::chrono::seconds kLongestCaching = std::chrono::hours(24);
constexpr size_t kMostDocuments = 256;
constexpr int kMostWaitingUnconnected = 4;
constexpr int kMostWaitingConnected = 16;
constexpr int64_t kWarningsPerMinute = 10;
constexpr const char* kOfflineRemedy =
    " If this server cannot reach the internet, whoever runs it can publish "
    R"("auth": {"client_documents": false}, and clients then register instead.)";

bool isTrustedHost(const Url& url, const AuthSettings& settings) {
  const std::string with_port = url.host + ":" + (url.port.empty() ? "443" : url.port);
  const Strings& hosts = settings.trusted_document_hosts;
  return std::ranges::any_of(hosts, [&](const std::string& host) {
    return equalsIgnoringCase(host, url.host) || equalsIgnoringCase(host, with_port);
  });
}

}  // namespace

std::chrono::seconds cacheLifetime(std::string_view cache_control) {
  constexpr std::string_view kMaxAge = "max-age=";
  std::chrono::seconds lifetime = kDefaultCaching;
  for (const std::string& piece : split(lowerAscii(cache_control), ',')) {
    const std::string_view directive = trim(piece);
    if (directive == "no-store" || directive == "no-cache") return kShortestCaching;
    if (directive.starts_with(kMaxAge)) {
      lifetime = std::chrono::seconds(parseInteger(directive.substr(kMaxAge.size())).value_or(0));
    }
  }
  return std::clamp(lifetime, kShortestCaching, kLongestCaching);
}

Result<Json> DocumentCache::get(const Query& query, const AuthSettings& settings) {
  std::unique_lock lock(mutex_);
  const auto copy = [&](bool stale_will_do) -> const std::string* {
    const auto found = entries_.find(query.url);
    if (found == entries_.end()) return nullptr;
    Entry& entry = found->second;
    entry.connected = entry.connected || query.connected;
    const Time good_until = stale_will_do       ? entry.fetched_at + kLongestCaching
                            : query.wants_newer ? entry.fetched_at + kShortestCaching
                                                : entry.stale_at;
    return clock_.now() < good_until ? &entry.text : nullptr;
  };
  if (const auto* text = copy(false)) return parseJson(*text);

  Error problem{kBusy, "The client's document cannot be fetched just now. Try again."};
  int& waiting = query.connected ? waiting_connected_ : waiting_unconnected_;
  if (waiting < (query.connected ? kMostWaitingConnected : kMostWaitingUnconnected)) {
    ++waiting;
    if (in_flight_.insert(query.url).second) {
      lock.unlock();
      auto entry = download(query, settings);
      lock.lock();
      if (entry) {
        keep(query.url, std::move(*entry));
      } else {
        problem = std::move(entry.error());
      }
      in_flight_.erase(query.url);
      arrived_.notify_all();
    } else {
      arrived_.wait_for(lock, FetchOptions().timeout,
                        [&] { return !in_flight_.contains(query.url); });
    }
    --waiting;
  }
  // An outage at a connected client's host does not end its connections.
  if (const auto* text = copy(query.connected && problem.code == kBusy)) return parseJson(*text);
  return fail(std::move(problem));
}

Result<DocumentCache::Entry> DocumentCache::download(const Query& query,
                                                     const AuthSettings& settings) {
  const auto refuse = [&](bool is_temporary, std::string_view why, std::string_view detail = {}) {
    if (warnings_.admit("", kWarningsPerMinute).count() == 0) {
      logWarning(fmt::format("A client's document at {} is refused. {} {}", inQuotes(query.url),
                             why, detail));
    }
    return fail(is_temporary && query.connected ? kBusy : kInvalidClient,
                "The client's document cannot be used. {}", why);
  };
  const auto url = parseUrl(query.url);
  if (!url || url->scheme != "https" || url->has_userinfo) {
    return refuse(false, "Its address must be an HTTPS URL.");
  }
  FetchOptions options;
  options.allow_private = isTrustedHost(*url, settings);
  if (options.allow_private) options.ca_file = settings.ca_file;
  auto fetched = fetch(*url, options);
  if (!fetched) {
    const Error& error = fetched.error();
    const bool is_out_of_reach = error.code == Code::Unavailable;
    return refuse(is_out_of_reach, error.message + (is_out_of_reach ? kOfflineRemedy : ""),
                  error.detail);
  }
  if (const int status = fetched->status; status != 200) {
    return refuse(status >= 500 || status == 429,
                  fmt::format("Its host answered {} in place of 200.", status));
  }
  if (const auto json = parseJson(fetched->body); !json || !json->is_object()) {
    return refuse(false, "It is not a JSON object.");
  }
  const Time now = clock_.now();
  return Entry{std::move(fetched->body), now, now + cacheLifetime(fetched->header("cache-control")),
               query.connected};
}

void DocumentCache::keep(const std::string& url, Entry entry) {
  entries_.erase(url);
  if (entries_.size() >= kMostDocuments) {
    const auto worth = [](const auto& one) {
      return std::pair(one.second.connected, one.second.fetched_at);
    };
    entries_.erase(std::ranges::min_element(entries_, {}, worth));
  }
  entries_.emplace(url, std::move(entry));
}

}  // namespace postern
