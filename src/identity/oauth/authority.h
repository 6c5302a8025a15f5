#pragma once

#include <memory>
#include <optional>

#include "base/caller.h"
#include "http/message.h"
#include "identity/federation/provider_cache.h"
#include "identity/oauth/site.h"
#include "state/store.h"

namespace postern {

struct AuthContext;

/// The built-in OAuth 2.1 server, and the judge of bearer credentials. Thread-safe; calls block.
class Authority {
 public:
  /// Loads the signing key, or makes one.
  static Result<std::unique_ptr<Authority>> open(Store& store, const Clock& clock);
  explicit Authority(std::unique_ptr<AuthContext> context);
  ~Authority();

  /// The caller behind an access token or API key; otherwise AuthInvalid, NotAllowed for too
  /// little scope, or Unavailable. The answer stands until its `expires_at`, or until
  /// Store::revision changes. Only an outside issuer's keys are ever waited for.
  Result<Caller> verify(std::string_view bearer, const Site& site,
                        Patience patience = Patience::Wait);

  /// Serves /.well-known/... and the /oauth routes that are not pages; nothing for other paths.
  std::optional<Response> handle(const Request& request, const Site& site);

  /// Deletes what has expired. Call it now and then. Nothing counts as expired after
  /// `trusted`, so that a clock which is set far forward deletes no grants.
  Status prune(Time trusted = Time::max());

  /// For the pages, which sign people in (sessions.h) and ask for their consent (consent.h).
  AuthContext& context() { return *context_; }

 private:
  const std::unique_ptr<AuthContext> context_;
};

}  // namespace postern
