#include "base/crypto.h"
#include "base/log.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/admins.h"
#include "identity/accounts/keys.h"
#include "identity/federation/outside_people.h"
#include "identity/sessions/sessions.h"

namespace postern {

CommandSession::~CommandSession() {
  if (secret_.empty()) return;
  const Status ended =
      store_.write([&](Transaction& writing) { return endSession(writing, secret_); });
  if (!ended) logFault("ending the command's session", ended.error());
}

Result<std::optional<Caller>> CommandSession::person(const IdentityProvider& provider, Time now) {
  using Found = Result<std::optional<Caller>>;
  if (!secret_.empty()) {
    return store_.read([&](Transaction& reading) -> Found {
      ASSIGN_OR_RETURN(const auto row,
                       reading.queryOne("SELECT 1 FROM sessions WHERE cookie_hash = $1 UNION ALL "
                                        "SELECT 1 FROM outside_sessions WHERE cookie_hash = $1",
                                        {secretHash(secret_)}));
      if (!row) return std::nullopt;
      return activeAccount(reading, provider);
    });
  }
  secret_ = randomToken();
  return store_.write([&](Transaction& writing) -> Found {
    ASSIGN_OR_RETURN(auto person, activeAccount(writing, provider));
    if (!person) return std::nullopt;
    RETURN_IF_ERROR(writing.execute(
        isFromOutsideIssuer()
            ? "INSERT INTO outside_sessions (cookie_hash, account, token, created_at, expires_at) "
              "VALUES ($1, $2, '', $3, $4)"
            : "INSERT INTO sessions (cookie_hash, account, created_at, expires_at) "
              "VALUES ($1, $2, $3, $4)",
        {secretHash(secret_), accountOfCaller(person_), now, now + kSessionLifetime}));
    return person;
  });
}

Result<std::optional<Caller>> CommandSession::activeAccount(
    Transaction& reading, const IdentityProvider& provider) const {
  const std::string account = accountOfCaller(person_);
  if (!isFromOutsideIssuer()) return activeUser(reading, account);
  ASSIGN_OR_RETURN(const auto outsider, findOutsidePerson(reading, provider, account, ""));
  if (!outsider) return std::nullopt;
  ASSIGN_OR_RETURN(Caller caller, outsideCaller(reading, *outsider));
  return caller;
}

}  // namespace postern
