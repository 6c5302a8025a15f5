#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/json.h"
#include "base/rate_limiter.h"
#include "query/policy/settings.h"

namespace postern {

/// Returns how long a document may be cached by its Cache-Control header, from 30 seconds to a day.
std::chrono::seconds cacheLifetime(std::string_view cache_control);

/// Fetches and caches clients' metadata documents and key sets. It refuses private addresses unless
/// the config trusts the host. Thread-safe.
class DocumentCache {
 public:
  struct Query {
    std::string url;
    /// Whether the client has a connection here. Such clients get their own share of fetches and
    /// keep their place in the cache, so that a flood of strangers cannot stop their refreshes.
    bool connected = false;
    /// Asks for a new fetch unless the copy is very recent, as when the copy lacks a key.
    bool wants_newer = false;
  };

  explicit DocumentCache(const Clock& clock) : clock_(clock) {}

  /// Returns the document, a JSON object. It fails as kInvalidClient, or as kBusy if asking again
  /// may help. Blocks.
  Result<Json> get(const Query& query, const AuthSettings& settings);

 private:
  struct Entry {
    std::string text;
    Time fetched_at;
    Time stale_at;
    bool connected = false;
  };

  Result<Entry> download(const Query& query, const AuthSettings& settings);
  void keep(const std::string& url, Entry entry);

  const Clock& clock_;
  RateLimiter warnings_{clock_, std::chrono::minutes(1)};
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<std::string, Entry> entries_;
  std::set<std::string> in_flight_;
  int waiting_unconnected_ = 0;
  int waiting_connected_ = 0;
};

}  // namespace postern
