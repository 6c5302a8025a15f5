#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/caller.h"
#include "http/message.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"
#include "state/store.h"

namespace postern {

/// The built-in OAuth 2.1 server, which also verifies every bearer credential. It is thread-safe,
/// and its calls block.
class Authority {
 public:
  /// Loads the signing key, or makes one.
  static Result<std::unique_ptr<Authority>> open(Store& store, const Clock& clock);
  Authority(Store& store, const Clock& clock, std::string sealing_key)
      : context_{store, clock, std::move(sealing_key)} {}

  /// Returns the caller behind an access token or API key. It fails as AuthInvalid, as NotAllowed
  /// for too little scope, or as Unavailable. The answer may be cached until its `expires_at`, or
  /// until Store::revision changes. The only network wait is for an outside issuer's keys.
  Result<Caller> verify(std::string_view bearer, const Site& site,
                        NetworkWait network_wait = NetworkWait::Wait);

  /// Serves /.well-known/... and the /oauth routes that are not pages. It returns nothing for other
  /// paths.
  std::optional<Response> handle(const Request& request, const Site& site);

  /// Deletes what has expired, and should be called now and then. Nothing that expires after
  /// `trusted` is deleted, so that a clock which is set far forward deletes no grants.
  Status prune(Time trusted = Time::max());

  /// The pages use this to sign people in (sessions.h) and to ask for their consent (consent.h).
  AuthContext& context() { return context_; }

 private:
  AuthContext context_;
};

/// Returns the metadata document or key set that is served at `path`, if there is one.
Result<std::optional<Json>> discoveryDocument(const AuthContext& context, std::string_view path,
                                              const Site& site);

}  // namespace postern
