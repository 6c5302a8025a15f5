#include "auth/sessions.h"

#include "auth/keys.h"
#include "auth/standing.h"
#include "base/crypto.h"

namespace postern {
namespace {

constexpr int64_t kFailedSignInsPerMinute = 10;
constexpr int64_t kMostSessionsPerPerson = 100;

Result<std::optional<std::string>> standingAccount(Transaction& reading, std::string_view key) {
  ASSIGN_OR_RETURN(auto account, accountOfKey(reading, key));
  if (!account) return std::nullopt;
  ASSIGN_OR_RETURN(const auto caller, standingUser(reading, *account));
  if (!caller) return std::nullopt;
  return account;
}

Result<std::string> startSession(Transaction& writing, const std::string& account, Time now) {
  RETURN_IF_ERROR(writing.execute(
      "DELETE FROM sessions WHERE account = $1 AND cookie_hash NOT IN "
      "(SELECT cookie_hash FROM sessions WHERE account = $1 ORDER BY created_at DESC LIMIT $2)",
      {account, kMostSessionsPerPerson - 1}));
  std::string cookie = randomToken();
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO sessions (cookie_hash, account, created_at, expires_at) VALUES ($1, $2, $3, $4)",
      {secretHash(cookie), account, now, now + kSessionLifetime}));
  return cookie;
}

}  // namespace

Result<SignIn> signInWithKey(AuthContext& context, std::string_view access_key,
                             const std::string& peer) {
  // Read first, so that guesses never hold the write lock.
  ASSIGN_OR_RETURN(const auto known, context.store.read([&](Transaction& reading) {
    return standingAccount(reading, access_key);
  }));
  if (!known) {
    return SignIn{.retry_after = context.failed_sign_ins.admit(peer, kFailedSignInsPerMinute)};
  }
  return context.store.write([&](Transaction& writing) -> Result<SignIn> {
    ASSIGN_OR_RETURN(const auto account, standingAccount(writing, access_key));
    if (!account) return SignIn();
    ASSIGN_OR_RETURN(auto cookie, startSession(writing, *account, context.clock.now()));
    return SignIn{std::move(cookie)};
  });
}

Result<std::optional<Session>> findSession(Transaction& reading, std::string_view cookie,
                                           Time now) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT account, created_at, expires_at FROM sessions "
                                    "WHERE cookie_hash = $1 AND expires_at > $2",
                                    {secretHash(cookie), now}));
  if (!row) return std::nullopt;
  ASSIGN_OR_RETURN(auto caller, standingUser(reading, row->text(0)));
  if (!caller) return std::nullopt;
  caller->auth = "page";
  caller->expires_at = row->time(2);
  return Session{std::string(cookie), row->text(0), std::move(*caller), row->time(1)};
}

Status endSession(Transaction& writing, std::string_view cookie) {
  RETURN_IF_ERROR(
      writing.execute("DELETE FROM sessions WHERE cookie_hash = $1", {secretHash(cookie)}));
  return {};
}

}  // namespace postern
