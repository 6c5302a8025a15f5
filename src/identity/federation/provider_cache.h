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

/// Whether a caller may block on the network. One that may not is refused as kBusy instead.
enum class Patience { None, Wait };

/// The identity provider's metadata and keys. One fetch runs at a time, in the background, and
/// only those who cannot do without it wait. Thread-safe.
class ProviderCache {
 public:
  /// A copy is renewed after this long at the latest,
  static constexpr std::chrono::seconds kLongestFresh = std::chrono::minutes(10);
  /// and while that fails, is used until it is this old.
  static constexpr std::chrono::seconds kLongestUse = std::chrono::hours(1);
  /// The pause after a failed fetch, and between fetches for unknown keys.
  static constexpr std::chrono::seconds kPause{5};

  explicit ProviderCache(const Clock& clock) : clock_(clock) {}

  /// Both fail as Unavailable if the provider is needed and does not answer.
  Result<Json> metadata(const IdentityProvider& provider);
  Result<bool> hasSigned(const IdentityProvider& provider, const Jwt& jwt, Patience patience);

 private:
  struct Copy {
    Json metadata;
    Json keys;
    Time fetched_at;
    Time stale_at;
  };
  using CopyPtr = std::shared_ptr<const Copy>;

  /// `doubted` asks for a newer copy, if the pause allows.
  Result<CopyPtr> current(const IdentityProvider& provider, bool doubted, Patience patience);
  void startFetch(const IdentityProvider& provider);
  Result<CopyPtr> download(const IdentityProvider& provider) const;

  const Clock& clock_;
  std::mutex mutex_;
  std::condition_variable fetched_;
  std::string source_;  // What the next four are about.
  CopyPtr copy_;
  bool failed_ = false;
  Time next_attempt_;
  Time next_doubt_;
  bool fetching_ = false;
  int64_t fetches_ = 0;
  std::jthread fetcher_;  // Last, so that it ends first.
};

}  // namespace postern
