#include "identity/federation/provider_cache.h"

#include "base/log.h"
#include "identity/federation/provider_api.h"
#include "identity/oauth/document_cache.h"
#include "identity/oauth/protocol.h"

namespace postern {
namespace {

bool namesKnownKey(const Jwt& jwt, const Json& key_set) {
  const std::string id = textMember(jwt.header, "kid");
  const Json& keys = member(key_set, "keys");
  return !id.empty() && std::any_of(keys.begin(), keys.end(),
                                    [&](const Json& key) { return textMember(key, "kid") == id; });
}

}  // namespace

Result<Json> ProviderCache::metadata(const IdentityProvider& provider) {
  ASSIGN_OR_RETURN(const CopyPtr copy, current(provider, false, NetworkWait::Wait));
  return copy->metadata;
}

Result<bool> ProviderCache::hasSigned(const IdentityProvider& provider, const Jwt& jwt,
                                      NetworkWait network_wait) {
  ASSIGN_OR_RETURN(const CopyPtr copy, current(provider, false, network_wait));
  if (verifiedByKeySet(jwt, copy->keys)) return true;
  if (namesKnownKey(jwt, copy->keys)) return false;
  ASSIGN_OR_RETURN(const CopyPtr newer, current(provider, true, network_wait));
  return newer != copy && verifiedByKeySet(jwt, newer->keys);
}

Result<ProviderCache::CopyPtr> ProviderCache::current(const IdentityProvider& provider,
                                                      bool wants_newer, NetworkWait network_wait) {
  const std::string source =
      fmt::format("{} {} {}", int(provider.kind), provider.issuer, provider.ca_file);
  std::unique_lock lock(mutex_);
  if (source != source_) {
    source_ = source;
    copy_ = nullptr;
    next_attempt_ = next_refetch_ = Time();
  }
  const Time now = clock_.now();
  const bool is_usable = copy_ && now < copy_->fetched_at + kLongestUse;
  if (is_usable && !wants_newer) {
    if (now >= copy_->stale_at && now >= next_attempt_ && !fetching_) startFetch(provider);
    return copy_;
  }
  // The reason was logged when the fetch failed.
  if (!fetching_ && now < next_attempt_) return providerDown("");
  if (!fetching_ && is_usable && now < next_refetch_) return copy_;
  if (network_wait == NetworkWait::None) return fail(kBusy, "The provider's keys must be fetched.");
  if (!fetching_) {
    if (is_usable) next_refetch_ = now + kPause;
    startFetch(provider);
  }
  fetched_.wait(lock, [this, before = fetches_] { return fetches_ != before; });
  if (failed_ || !copy_ || source != source_) return providerDown("");
  return copy_;
}

void ProviderCache::startFetch(const IdentityProvider& provider) {
  fetcher_ = std::jthread([this, provider, source = source_] {
    const Result<CopyPtr> copy = download(provider);
    if (!copy) logFault("fetching the sign-in provider's keys", copy.error());
    const std::lock_guard lock(mutex_);
    if (source == source_) {
      failed_ = !copy;
      copy_ = copy.value_or(copy_);
      if (failed_) next_attempt_ = clock_.now() + kPause;
    }
    fetching_ = false;
    ++fetches_;
    fetched_.notify_all();
  });
  fetching_ = true;
}

Result<ProviderCache::CopyPtr> ProviderCache::download(const IdentityProvider& provider) const {
  Json metadata;
  if (!provider.isSupabase()) {
    ASSIGN_OR_RETURN(metadata, fetchProviderMetadata(provider));
  }
  ASSIGN_OR_RETURN(ProviderReply keys, fetchProviderKeys(provider, metadata));
  const Time now = clock_.now();
  const auto fresh_for = std::min(cacheLifetime(keys.header("cache-control")), kLongestFresh);
  return std::make_shared<const Copy>(
      Copy{std::move(metadata), std::move(keys.json), now, now + fresh_for});
}

}  // namespace postern
