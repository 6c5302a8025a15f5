#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

namespace postern {

constexpr std::chrono::minutes kAccessTokenLifetime{30};

/// The claims of an access token (RFC 9068).
struct AccessToken {
  std::string id;
  std::string subject;
  std::string client;
  std::string grant;  ///< Empty for client credentials.
  std::string scope;
  std::string audience;
  int64_t epoch = 0;
  Time expires_at;  ///< Always a whole second.
  Time issued_at;   ///< Set only for client credentials, which have no grant that could end them.
};

Result<std::string> signAccessToken(const AuthContext& context, const AccessToken& token,
                                    const Site& site, Time now);

/// Returns the token if this site signed it for itself and it has not expired. It does not check
/// for revocation: activeToken does.
Result<std::optional<AccessToken>> readAccessToken(const AuthContext& context,
                                                   std::string_view text, const Site& site);

/// Ends every token that the client obtained with client credentials up to `now`.
Status revokeClientTokens(Transaction& writing, const std::string& client, Time now);

/// Returns the caller behind the token, unless the token, its grant, its client or its user has
/// ended.
Result<std::optional<Caller>> activeToken(Transaction& reading, const AccessToken& token,
                                          const Site& site, Time now);

}  // namespace postern
