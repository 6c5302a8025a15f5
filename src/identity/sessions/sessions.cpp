#include "identity/sessions/sessions.h"

#include "base/crypto.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/federation/claims.h"

namespace postern {
namespace {

constexpr int64_t kFailedSignInsPerMinute = 10;

Result<std::optional<std::string>> activeAccount(Transaction& reading, std::string_view key) {
  ASSIGN_OR_RETURN(auto account, accountOfKey(reading, key));
  if (!account) return std::nullopt;
  ASSIGN_OR_RETURN(const auto caller, activeUser(reading, *account));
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

// Returns the active accounts with that value. `column` is "id", which must match exactly, or
// "email", which matches in any ASCII case.
Result<Strings> accountsWith(Transaction& reading, std::string_view column,
                             const std::string& value) {
  const bool is_exact = column == "id";
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query(fmt::format("SELECT account, email FROM users WHERE {} AND tenant IN "
                                "(SELECT id FROM tenants WHERE enabled = 1)",
                                is_exact ? "id = $1" : "lower(email) = lower($1)"),
                    {value}));
  Strings accounts;
  for (const StateRow& row : rows) {
    // PostgreSQL's lower() also folds letters that only look like someone else's.
    if (is_exact || equalsIgnoringCase(row.text(1), value)) accounts.push_back(row.text(0));
  }
  return accounts;
}

Result<std::string> matchingAccount(Transaction& reading, const Json& claims,
                                    const IdentityProvider& provider) {
  std::string known_as = provider.match_by_id ? textMember(claims, "sub") : verifiedEmail(claims);
  if (known_as.empty()) {
    return fail(Code::AuthInvalid, "{} has not verified your e-mail address.", provider.name);
  }
  ASSIGN_OR_RETURN(Strings accounts,
                   accountsWith(reading, provider.match_by_id ? "id" : "email", known_as));
  // Microsoft Entra ID gives each application another `sub`. The id that its admins see is `oid`.
  if (accounts.empty() && provider.match_by_id && !textMember(claims, "oid").empty()) {
    known_as = textMember(claims, "oid");
    ASSIGN_OR_RETURN(accounts, accountsWith(reading, "id", known_as));
  }
  if (accounts.size() == 1) return accounts.front();
  return fail(Code::AuthInvalid, "{} has {} here. Ask whoever runs this server.", known_as,
              accounts.empty() ? "no account" : "more than one account");
}

// Binds the account to the provider's subject at the first sign-in, and checks that at later ones.
// An e-mail address can pass to someone else, and a subject cannot.
Status linkIdentity(Transaction& writing, const std::string& account, const std::string& issuer,
                    const std::string& subject) {
  RETURN_IF_ERROR(
      writing.execute("INSERT INTO linked_identities (account, issuer, subject) "
                      "VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                      {account, issuer, subject}));
  ASSIGN_OR_RETURN(const auto linked,
                   writing.queryOne("SELECT 1 FROM linked_identities "
                                    "WHERE account = $1 AND issuer = $2 AND subject = $3",
                                    {account, issuer, subject}));
  if (linked) return {};
  return fail(Code::AuthInvalid,
              "The account with your e-mail address belongs to another sign-in. Ask whoever runs "
              "this server.");
}

}  // namespace

Result<SignIn> signInWithKey(AuthContext& context, std::string_view access_key,
                             const std::string& peer) {
  // A read comes first, so that wrong guesses never hold the write lock.
  ASSIGN_OR_RETURN(const auto known, context.store.read([&](Transaction& reading) {
    return activeAccount(reading, access_key);
  }));
  if (!known) {
    return SignIn{.retry_after = context.failed_sign_ins.admit(peer, kFailedSignInsPerMinute)};
  }
  return context.store.write([&](Transaction& writing) -> Result<SignIn> {
    ASSIGN_OR_RETURN(const auto account, activeAccount(writing, access_key));
    if (!account) return SignIn();
    ASSIGN_OR_RETURN(auto cookie, startSession(writing, *account, context.clock.now()));
    return SignIn{std::move(cookie)};
  });
}

Result<std::string> signInWithIdentity(AuthContext& context, const Json& claims,
                                       const IdentityProvider& provider) {
  return context.store.write([&](Transaction& writing) -> Result<std::string> {
    ASSIGN_OR_RETURN(const std::string account, matchingAccount(writing, claims, provider));
    RETURN_IF_ERROR(linkIdentity(writing, account, provider.issuer, textMember(claims, "sub")));
    return startSession(writing, account, context.clock.now());
  });
}

Result<std::optional<Session>> findSession(Transaction& reading, std::string_view cookie,
                                           Time now) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT account, created_at, expires_at FROM sessions "
                                    "WHERE cookie_hash = $1 AND expires_at > $2",
                                    {secretHash(cookie), now}));
  if (!row) return std::nullopt;
  ASSIGN_OR_RETURN(auto caller, activeUser(reading, row->text(0)));
  if (!caller) return std::nullopt;
  caller->auth = "page";
  caller->expires_at = row->time(2);
  return Session{std::string(cookie), row->text(0), std::move(*caller), row->time(1)};
}

Status endSession(Transaction& writing, std::string_view cookie) {
  for (const std::string_view table : {"sessions", "outside_sessions"}) {
    RETURN_IF_ERROR(writing.execute(fmt::format("DELETE FROM {} WHERE cookie_hash = $1", table),
                                    {secretHash(cookie)}));
  }
  return {};
}

}  // namespace postern
