#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/json.h"
#include "identity/oauth/jose.h"
#include "query/policy/auth_settings.h"

namespace postern {

/// Says whether a call may wait for the network. One that may not is refused as kBusy instead.
enum class NetworkWait { None, Wait };

/// Caches the identity provider's metadata and keys. One fetch runs at a time, in the background,
/// and only calls that have no usable copy wait for it. Thread-safe.
class ProviderCache {
 public:
  /// A copy is renewed after this long at the latest.
  static constexpr std::chrono::seconds kLongestFresh = std::chrono::minutes(10);
  /// While renewing fails, a copy is used until it is this old.
  static constexpr std::chrono::seconds kLongestUse = std::chrono::hours(1);
  /// The pause after a failed fetch, and between fetches for unknown keys.
  static constexpr std::chrono::seconds kPause{5};

  explicit ProviderCache(const Clock& clock) : clock_(clock) {}

  /// These two fail as Unavailable if the provider has to be asked and does not answer.
  Result<Json> metadata(const IdentityProvider& provider);
  Result<bool> hasSigned(const IdentityProvider& provider, const Jwt& jwt,
                         NetworkWait network_wait);

 private:
  struct Copy {
    Json metadata;
    Json keys;
    Time fetched_at;
    Time stale_at;
  };
  using CopyPtr = std::shared_ptr<const Copy>;

  /// Returns a usable copy. With `wants_newer` it fetches again, at most once in each kPause.
  Result<CopyPtr> current(const IdentityProvider& provider, bool wants_newer,
                          NetworkWait network_wait);
  void startFetch(const IdentityProvider& provider);
  Result<CopyPtr> download(const IdentityProvider& provider) const;

  const Clock& clock_;
  std::mutex mutex_;
  std::condition_variable fetched_;
  std::string source_;  // Names the provider that the next four members are about.
  CopyPtr copy_;
  bool failed_ = false;
  Time next_attempt_;
  Time next_refetch_;
  bool fetching_ = false;
  int64_t fetches_ = 0;
  std::jthread fetcher_;  // It is declared last, so that it is joined before the rest is destroyed.
};

}  // namespace postern
