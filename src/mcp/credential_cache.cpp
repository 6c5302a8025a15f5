#include "mcp/credential_cache.h"

#include "auth/protocol.h"
#include "base/crypto.h"

namespace postern {

Async<Result<CallerPtr>> CredentialCache::callerFor(std::string_view bearer,
                                                    const Snapshot& snapshot, const Site& site) {
  constexpr size_t kMostEntries = 20'000;
  constexpr size_t kSweptEvery = 250;
  const std::string key = sha256(bearer) + site.origin;
  {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found != entries_.end() && found->second.revision == snapshot.revision() &&
        clock_.now() < found->second.caller->expires_at) {
      co_return found->second.caller;
    }
  }
  const auto at_once = [&] { return authority_.verify(bearer, site, Patience::None); };
  Result<Caller> verified = co_await offload(workers_, "credentials", at_once);
  if (!verified && verified.error().code == kBusy) {
    // In a lane of its own, so that an issuer which hangs delays only those who need it.
    const auto patiently = [&] { return authority_.verify(bearer, site, Patience::Wait); };
    verified = co_await offload(workers_, "issuer keys", patiently);
  }
  if (!verified) co_return fail(verified.error());
  CallerPtr caller = std::make_shared<const Caller>(std::move(*verified));
  const std::lock_guard lock(mutex_);
  if (entries_.size() % kSweptEvery == 0) {
    std::erase_if(entries_, [&, now = clock_.now()](const auto& entry) {
      return entry.second.revision < snapshot.revision() || entry.second.caller->expires_at <= now;
    });
  }
  if (entries_.size() >= kMostEntries) entries_.clear();
  entries_[key] = Entry{snapshot.revision(), caller};
  co_return caller;
}

}  // namespace postern
