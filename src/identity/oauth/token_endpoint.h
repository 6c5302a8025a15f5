#pragma once

#include <optional>
#include <string>

#include "identity/oauth/client_authentication.h"
#include "identity/oauth/grants.h"

namespace postern {

/// What a grant type has decided to issue. The access token is signed once that has committed.
struct Issue {
  std::string subject;
  std::string scope;
  std::string grant;          ///< Empty for client credentials,
  std::string refresh_token;  ///< as is this.
  Time not_after = Time::max();
};

// One file each.
Result<Issue> exchangeCode(const ClientRequest& asking);
Result<Issue> exchangeRefreshToken(const ClientRequest& asking);
Result<Issue> exchangeClientCredentials(const ClientRequest& asking);

/// Extends a grant and gives it a new refresh token, if it still stands. Otherwise kInvalidGrant.
Result<Issue> renewGrant(Transaction& writing, const ClientRequest& asking, const Grant& grant);

/// The id of the grant for which this server made a refresh token, however long ago.
std::optional<std::string> grantOfRefreshToken(const AuthContext& context, std::string_view token);

/// POST /oauth/token (RFC 6749 section 3.2).
Result<Response> answerTokenRequest(AuthContext& context, const Request& request, const Site& site);

/// POST /oauth/revoke (RFC 7009).
Result<Response> answerRevocation(AuthContext& context, const Request& request, const Site& site);

}  // namespace postern
