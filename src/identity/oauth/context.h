#pragma once

#include <string>

#include "base/rate_limiter.h"
#include "identity/accounts/signing_key.h"
#include "identity/federation/provider_cache.h"
#include "identity/oauth/document_cache.h"
#include "state/store.h"

namespace postern {

/// The state, keys and caches that the OAuth endpoints and the sign-in pages share. Thread-safe.
struct AuthContext {
  AuthContext(Store& state, const Clock& time, std::string sealing)
      : store(state), clock(time), sealing_key(std::move(sealing)) {}

  Store& store;
  const Clock& clock;
  const RotatingKey signing_key{store, "token signing"};
  const RotatingKey handler_key{store, kHandlerKeyName};
  const std::string sealing_key;
  DocumentCache documents{clock};
  ProviderCache provider{clock};
  RateLimiter failed_sign_ins{clock, std::chrono::minutes(1)};
};

}  // namespace postern
