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

/// How long a document may be kept, by its Cache-Control header: 30 seconds to a day.
std::chrono::seconds cacheLifetime(std::string_view cache_control);

/// Clients' metadata documents and key sets, fetched through the address guard. Thread-safe.
class DocumentCache {
 public:
  struct Query {
    std::string url;
    /// Whether the client has a connection here. Such clients get their own share of fetches and
    /// keep their place in the cache, so that a flood of strangers cannot stop their refreshes.
    bool connected = false;
    /// Fetch again unless the copy is very new, as when it lacks a key.
    bool doubted = false;
  };

  explicit DocumentCache(const Clock& clock);

  /// A JSON object. Fails as kInvalidClient, or as kBusy if it is worth asking again. Blocks.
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
  RateLimiter warnings_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<std::string, Entry> entries_;
  std::set<std::string> in_flight_;
  int waiting_strangers_ = 0;
  int waiting_connected_ = 0;
};

}  // namespace postern
