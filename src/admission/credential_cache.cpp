#include "admission/credential_cache.h"

#include <cstring>

#include "base/crypto.h"
#include "base/text.h"
#include "identity/oauth/protocol.h"

namespace postern {

// An origin cannot contain a space, so two different pairs never give the same text.
CredentialCache::Key CredentialCache::keyOf(std::string_view bearer, const Site& site) {
  Key key{};
  std::memcpy(key.data(), sha256(concat(site.origin, " ", bearer)).data(), sizeof key);
  return key;
}

CallerPtr CredentialCache::atHand(std::string_view bearer, const Snapshot& snapshot,
                                  const Site& site) {
  const Key key = keyOf(bearer, site);
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  const bool stands = found != entries_.end() && found->second.revision == snapshot.revision() &&
                      clock_.now() < found->second.kept_until;
  return stands ? found->second.caller : nullptr;
}

Async<Result<CallerPtr>> CredentialCache::callerFor(std::string_view bearer,
                                                    const Snapshot& snapshot, const Site& site) {
  constexpr size_t kMostEntries = 20'000;
  constexpr size_t kSweptEvery = 250;
  // Without this bound, tokens that a refresh has replaced would pile up until they expired.
  constexpr std::chrono::minutes kKeptFor{2};
  if (CallerPtr known = atHand(bearer, snapshot, site)) co_return known;
  const auto at_once = [&] { return authority_.verify(bearer, site, NetworkWait::None); };
  Result<Caller> verified = co_await offload(workers_, "credentials", at_once);
  if (!verified && verified.error().code == kBusy) {
    // Waiting for an issuer's keys has its own lane, so an issuer that hangs delays nobody else.
    const auto patiently = [&] { return authority_.verify(bearer, site, NetworkWait::Wait); };
    verified = co_await offload(workers_, "issuer keys", patiently);
  }
  if (!verified) co_return fail(verified.error());
  CallerPtr caller = std::make_shared<const Caller>(std::move(*verified));
  const std::lock_guard lock(mutex_);
  if (entries_.size() % kSweptEvery == 0) {
    erase_if(entries_, [&, now = clock_.now()](const auto& entry) {
      return entry.second.revision < snapshot.revision() || entry.second.kept_until <= now;
    });
  }
  if (entries_.size() >= kMostEntries) entries_.clear();
  entries_[keyOf(bearer, site)] = Entry{
      snapshot.revision(), std::min<Time>(caller->expires_at, clock_.now() + kKeptFor), caller};
  co_return caller;
}

}  // namespace postern
