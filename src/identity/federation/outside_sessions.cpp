#include "base/crypto.h"
#include "identity/accounts/keys.h"
#include "identity/federation/claims.h"
#include "identity/federation/outside_people.h"
#include "identity/sessions/sessions.h"

namespace postern {
namespace {

// The token is encrypted with the cookie, which is not stored, so reading the state does not reveal
// it.
std::string sessionTokenKey(std::string_view cookie) { return hmacSha256(cookie, "token"); }

}  // namespace

Result<std::string> startOutsideSession(AuthContext& context, std::string_view text,
                                        const OutsideToken& token, const Site& site) {
  ASSIGN_OR_RETURN(const OutsidePerson person, outsidePersonOf(token.claims, site.provider()));
  RETURN_IF_ERROR(checkClaimedRole(token.claims, site.provider(), site.roles));
  return context.store.write([&](Transaction& writing) -> Result<std::string> {
    RETURN_IF_ERROR(outsideCaller(writing, person));
    RETURN_IF_ERROR(rememberPerson(writing, person));
    RETURN_IF_ERROR(writing.execute(
        "DELETE FROM outside_sessions WHERE account = $1 AND cookie_hash NOT IN (SELECT "
        "cookie_hash FROM outside_sessions WHERE account = $1 ORDER BY created_at DESC LIMIT $2)",
        {person.account, kMostSessionsPerPerson - 1}));
    std::string cookie = randomToken();
    const Time now = context.clock.now();
    RETURN_IF_ERROR(writing.execute(
        "INSERT INTO outside_sessions (cookie_hash, account, token, created_at, expires_at) "
        "VALUES ($1, $2, $3, $4, $5)",
        {secretHash(cookie), person.account,
         sealText(sessionTokenKey(cookie), text, site.provider().issuer), now,
         std::min(token.expires_at, now + kSessionLifetime)}));
    return cookie;
  });
}

Result<std::optional<Session>> findOutsideSession(AuthContext& context, std::string_view cookie,
                                                  const Site& site) {
  return context.store.read([&](Transaction& reading) -> Result<std::optional<Session>> {
    ASSIGN_OR_RETURN(const auto row,
                     reading.queryOne("SELECT token, created_at, expires_at FROM outside_sessions "
                                      "WHERE cookie_hash = $1 AND expires_at > $2",
                                      {secretHash(cookie), context.clock.now()}));
    if (!row) return std::nullopt;
    const auto token = parseJwt(
        unsealText(sessionTokenKey(cookie), row->text(0), site.provider().issuer).value_or(""));
    if (!token) return std::nullopt;
    const auto person = outsidePersonOf(token->claims, site.provider());
    if (!person || !checkClaimedRole(token->claims, site.provider(), site.roles))
      return std::nullopt;
    auto caller = outsideCaller(reading, *person);
    if (!caller && caller.error().code == Code::AuthInvalid) return std::nullopt;
    if (!caller) return fail(caller.error());
    caller->auth = "page";
    caller->expires_at = row->time(2);
    return Session{std::string(cookie), person->account, std::move(*caller), row->time(1),
                   token->text};
  });
}

}  // namespace postern
