#pragma once

#include <string>

#include "base/rate_limiter.h"
#include "identity/accounts/keys.h"
#include "identity/federation/provider_cache.h"
#include "identity/oauth/document_cache.h"
#include "state/store.h"

namespace postern {

/// The state, keys and caches that the OAuth endpoints and the sign-in pages share. Thread-safe.
struct AuthContext {
  Store& store;
  const Clock& clock;
  const std::string sealing_key;
  const RotatingKey signing_key{store, "token signing"};
  const RotatingKey handler_key{store, kHandlerKeyName};
  DocumentCache documents{clock};
  ProviderCache provider{clock};
  RateLimiter failed_sign_ins{clock, std::chrono::minutes(1)};
};

}  // namespace postern
