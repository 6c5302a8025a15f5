// Refresh (RFC 6749 section 6), with rotation (RFC 9700 section 4.14.2).
//
// A refresh token is its grant's id, encrypted. A token that was really issued is therefore
// recognised after its row has gone, so reuse is caught although only the latest rows are kept.

#include "identity/accounts/keys.h"
#include "identity/accounts/switches.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {
namespace {

constexpr std::string_view kRefreshPurpose = "refresh token";
constexpr std::chrono::days kRefreshLifetime{7};
// A grant keeps this many unused tokens, and as many rotated ones.
constexpr int64_t kMostRefreshTokens = 50;

Status forgetOldRefreshTokens(Transaction& writing, const std::string& grant_id) {
  for (const std::string_view kind : {"rotated_at IS NULL", "rotated_at IS NOT NULL"}) {
    RETURN_IF_ERROR(writing.execute(
        fmt::format("DELETE FROM refresh_tokens WHERE grant_id = $1 AND {0} AND sequence NOT IN "
                    "(SELECT sequence FROM refresh_tokens WHERE grant_id = $1 AND {0} "
                    "ORDER BY rotated_at DESC, sequence DESC LIMIT $2)",
                    kind),
        {grant_id, kMostRefreshTokens}));
  }
  return {};
}

Failure connectionEnded() {
  return fail(kInvalidGrant, "This connection has expired or was ended. Authorize again.");
}

}  // namespace

std::optional<std::string> grantOfRefreshToken(const AuthContext& context, std::string_view token) {
  if (!token.starts_with(kRefreshTokenPrefix)) return {};
  return unsealText(context.sealing_key, token.substr(kRefreshTokenPrefix.size()), kRefreshPurpose);
}

Result<Issue> renewGrant(Transaction& writing, const ClientRequest& client_request,
                         const Grant& grant) {
  ASSIGN_OR_RETURN(const auto caller, activeGrant(writing, grant, client_request.site,
                                                  client_request.now, kInvalidGrant));
  if (!caller || !caller->user) return connectionEnded();
  RETURN_IF_ERROR(checkSwitches(writing, *caller));
  const Time expires_at = std::min(client_request.now + kRefreshLifetime, grant.ends_at);
  const std::string token = std::string(kRefreshTokenPrefix) +
                            sealText(client_request.context.sealing_key, grant.id, kRefreshPurpose);
  RETURN_IF_ERROR(
      writing.execute("UPDATE grants SET renewed_at = $2, expires_at = $3 WHERE id = $1",
                      {grant.id, client_request.now, expires_at}));
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO refresh_tokens (token_hash, grant_id, sequence, expires_at) VALUES ($1, $2, "
      "(SELECT coalesce(max(sequence), 0) + 1 FROM refresh_tokens WHERE grant_id = $2), $3)",
      {secretHash(token), grant.id, expires_at}));
  RETURN_IF_ERROR(forgetOldRefreshTokens(writing, grant.id));
  return Issue{caller->user->id, grant.scope, grant.id, token, expires_at};
}

Result<Issue> exchangeRefreshToken(const ClientRequest& client_request) {
  ASSIGN_OR_RETURN(const auto token, client_request.required("refresh_token"));
  const auto grant_id = grantOfRefreshToken(client_request.context, token);
  if (!grant_id) return connectionEnded();
  const std::chrono::seconds reuse_window(client_request.site.settings.auth.refresh_reuse_seconds);

  // For a late reuse this returns nothing and does not fail, because the revocation must commit.
  const auto rotate = [&](Transaction& writing) -> Result<std::optional<Issue>> {
    RETURN_IF_ERROR(client_request.spendAssertion(writing));
    ASSIGN_OR_RETURN(const auto grant, findGrant(writing, *grant_id));
    if (!grant || grant->client != client_request.client.id) return connectionEnded();
    const std::string hash = secretHash(token);
    ASSIGN_OR_RETURN(
        const auto row,
        writing.queryOne("SELECT expires_at, rotated_at FROM refresh_tokens WHERE token_hash = $1",
                         {hash}));
    // Within the reuse window, each of several concurrent requests gets its own new token. The time
    // is read under the write lock, so it is never earlier than another request's rotation.
    const Time now = client_request.context.clock.now();
    if (!row || (!row->isNull(1) && now >= row->time(1) + reuse_window)) {
      RETURN_IF_ERROR(
          endGrant(writing, "refresh_reuse", *grant, client_request.site, now, Code::AuthInvalid));
      return std::nullopt;
    }
    if (now >= row->time(0)) return connectionEnded();
    RETURN_IF_ERROR(writing.execute(
        "UPDATE refresh_tokens SET rotated_at = $2 WHERE token_hash = $1 AND rotated_at IS NULL",
        {hash, now}));
    ASSIGN_OR_RETURN(Issue renewed, renewGrant(writing, client_request, *grant));
    return renewed;
  };
  ASSIGN_OR_RETURN(auto issue, client_request.context.store.write(rotate));
  if (!issue) {
    return fail(kInvalidGrant, "The refresh token was used before, so the connection is ended.");
  }
  // A request can narrow this one access token, and never widen it.
  if (!asksToWrite(fieldValue(client_request.parameters, "scope"), client_request.site)) {
    issue->scope = client_request.site.readScope();
  }
  return std::move(*issue);
}

}  // namespace postern
