#pragma once

#include <string>

#include "auth/document_cache.h"
#include "auth/jose.h"
#include "auth/provider_cache.h"
#include "limits/rate_limiter.h"
#include "state/store.h"

namespace postern {

/// What the OAuth server's endpoints work with. Thread-safe.
struct AuthContext {
  AuthContext(Store& state, const Clock& time, JsonWebKey signing, std::string sealing)
      : store(state),
        clock(time),
        signing_key(std::move(signing)),
        sealing_key(std::move(sealing)) {}

  Store& store;
  const Clock& clock;
  const JsonWebKey signing_key;
  const std::string sealing_key;
  DocumentCache documents{clock};
  ProviderCache provider{clock};
  RateLimiter failed_sign_ins{clock, std::chrono::minutes(1)};
};

}  // namespace postern
