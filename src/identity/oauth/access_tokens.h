#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

namespace postern {

constexpr std::chrono::minutes kAccessTokenLifetime{30};

/// What an access token (RFC 9068) says.
struct AccessToken {
  std::string id;
  std::string subject;
  std::string client;
  std::string grant;  ///< Empty for client credentials.
  std::string scope;
  std::string audience;
  int64_t epoch = 0;
  Time expires_at;  ///< A whole second.
  Time issued_at;   ///< Read only from client credentials, which no grant can end.
};

Result<std::string> signAccessToken(const AuthContext& context, const AccessToken& token,
                                    const Site& site, Time now);

/// The token, if this site signed it for itself and it has not expired. It may have been revoked.
Result<std::optional<AccessToken>> readAccessToken(const AuthContext& context,
                                                   std::string_view text, const Site& site);

/// Ends every token that the client has been given for itself until `now`.
Status revokeClientTokens(Transaction& writing, const std::string& client, Time now);

/// Who acts with the token, unless it or anything that it rests on has ended.
Result<std::optional<Caller>> activeToken(Transaction& reading, const AccessToken& token,
                                          const Site& site, Time now);

}  // namespace postern
