#include <algorithm>

#include "base/crypto.h"
#include "base/json.h"
#include "base/text.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/accounts/role_names.h"
#include "identity/federation/outside_people.h"

namespace postern {
namespace {

Result<std::vector<User>> selectUsers(Transaction& reading, const std::string& clause,
                                      Parameters parameters) {
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query("SELECT id, name, tenant, role, email, data FROM users " + clause, parameters));
  std::vector<User> users;
  for (const StateRow& row : rows) {
    User user{row.text(0), row.text(1), row.text(2), row.text(3), row.text(4)};
    const auto data = parseJson(row.text(5));
    if (!data) {
      return fail({Code::Unavailable, "The server's state cannot answer.", "damaged user data"});
    }
    for (const auto& item : data->items()) user.data[item.key()] = textMember(*data, item.key());
    users.push_back(std::move(user));
  }
  return users;
}

Failure noSuchUser(std::string_view name) {
  return fail(Code::NotFound, "There is no user {}. `postern user list` shows who there is.",
              inQuotes(name));
}

Status checkUser(const User& user) {
  if (user.name.empty()) return fail(Code::InvalidArgument, "A user needs a name. Give one.");
  RETURN_IF_ERROR(checkLabel("A user's name", user.name));
  RETURN_IF_ERROR(checkLabel("A user's id", user.id));
  RETURN_IF_ERROR(checkLabel("A role", user.role));
  RETURN_IF_ERROR(checkLabel("An e-mail address", user.email));
  for (const auto& [key, value] : user.data) {
    RETURN_IF_ERROR(checkLabel("A data key", key));
    if (key.empty() || !isUtf8(value)) {
      return fail(Code::InvalidArgument, "Give each data value as KEY=VALUE, in UTF-8.");
    }
  }
  return {};
}

// An account also stops being an approver, because whoever issues its next key may be the author
// of a change request that it could approve.
Status endAccess(Transaction& writing, const std::string& account) {
  for (const std::string table :
       {"grants", "sessions", "linked_identities", "invitations", "change_approvers"})
    RETURN_IF_ERROR(writing.run("DELETE FROM " + table + " WHERE account = $1", {account}));
  return {};
}

}  // namespace

Result<std::string> accountOfUser(Transaction& reading, const User& user) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT account FROM users WHERE tenant = $1 AND id = $2",
                                    {user.tenant, user.id}));
  if (!row) return noSuchUser(user.name);
  return row->text(0);
}

std::string accessKeyFromSeed(std::string_view seed) {
  return std::string(kAccessKeyPrefix) +
         hex(hmacSha256(seed, "access key").substr(0, kSecretBytes));
}

Result<std::string> addUser(Transaction& writing, User user, Time now, std::string_view seed) {
  if (user.id.empty()) user.id = user.name;
  if (user.tenant.empty()) user.tenant = kDefaultTenant;
  if (user.role.empty()) user.role = kDefaultRole;
  RETURN_IF_ERROR(checkUser(user));
  RETURN_IF_ERROR(findTenant(writing, user.tenant));
  // Ids must differ by more than case, because a rule may compare them with a column that ignores
  // it.
  ASSIGN_OR_RETURN(
      const auto clashing,
      selectUsers(writing, "WHERE tenant = $1 AND (name = $2 OR lower(id) = lower($3))",
                  {user.tenant, user.name, user.id}));
  if (!clashing.empty() && clashing.front().name == user.name) {
    return fail(Code::Conflict,
                "Tenant {} has a user {} already. Choose another name, or get a new key with "
                "`postern user rotate`.",
                inQuotes(user.tenant), inQuotes(user.name));
  }
  if (!clashing.empty()) {
    return fail(Code::Conflict, "User {} has the id {} already. Give another with --id.",
                inQuotes(clashing.front().name), inQuotes(clashing.front().id));
  }
  std::string key = seed.empty() ? newSecret(kAccessKeyPrefix) : accessKeyFromSeed(seed);
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO users (account, tenant, id, name, role, email, data, key_hash, created_at) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
      {randomToken(16), user.tenant, user.id, user.name, user.role, user.email, toJson(user.data),
       secretHash(key), now}));
  return key;
}

Result<User> findUser(Transaction& reading, const std::string& name, const std::string& tenant) {
  if (!tenant.empty()) RETURN_IF_ERROR(findTenant(reading, tenant));
  ASSIGN_OR_RETURN(auto users,
                   selectUsers(reading, "WHERE name = $1 AND $2 IN ('', tenant) ORDER BY tenant",
                               {name, tenant}));
  if (users.empty()) return noSuchUser(name);
  if (users.size() == 1) return std::move(users.front());
  Strings tenants;
  for (const User& user : users) tenants.push_back(user.tenant);
  return fail(Code::Conflict, "Several tenants have a user {}: {}. Name one with --tenant.",
              inQuotes(name), join(tenants, ", "));
}

Result<std::vector<User>> listUsers(Transaction& reading) {
  return selectUsers(reading, "ORDER BY tenant, name", {});
}

Result<std::optional<std::string>> accountOfKey(Transaction& reading, std::string_view access_key) {
  ASSIGN_OR_RETURN(const auto row, reading.queryOne("SELECT account FROM users WHERE key_hash = $1",
                                                    {secretHash(trim(access_key))}));
  if (!row) return std::nullopt;
  return row->text(0);
}

Result<std::optional<User>> findUserByKey(Transaction& reading, std::string_view access_key) {
  ASSIGN_OR_RETURN(const auto account, accountOfKey(reading, access_key));
  return firstOf(selectUsers(reading, "WHERE account = $1", {account}));
}

Result<std::string> rotateUserKey(Transaction& writing, const User& user) {
  ASSIGN_OR_RETURN(const auto account, accountOfUser(writing, user));
  RETURN_IF_ERROR(endAccess(writing, account));
  std::string key = newSecret(kAccessKeyPrefix);
  RETURN_IF_ERROR(writing.execute("UPDATE users SET key_hash = $2 WHERE account = $1",
                                  {account, secretHash(key)}));
  return key;
}

Status setUserRole(Transaction& writing, const User& user, const std::string& role) {
  RETURN_IF_ERROR(checkLabel("A role", role));
  ASSIGN_OR_RETURN(const auto account, accountOfUser(writing, user));
  RETURN_IF_ERROR(writing.execute("DELETE FROM grants WHERE account = $1", {account}));
  return writing.enqueue("UPDATE users SET role = $2 WHERE account = $1", {account, role});
}

Status removeUser(Transaction& writing, const User& user) {
  ASSIGN_OR_RETURN(const auto account, accountOfUser(writing, user));
  RETURN_IF_ERROR(endAccess(writing, account));
  RETURN_IF_ERROR(writing.execute("DELETE FROM admins WHERE account = $1", {account}));
  RETURN_IF_ERROR(
      writing.execute("DELETE FROM switches WHERE kind = 'user' AND target = $1", {account}));
  return writing.run("DELETE FROM users WHERE account = $1", {account});
}

Result<std::optional<Caller>> activeUser(Transaction& reading, const std::string& account) {
  ASSIGN_OR_RETURN(auto users, selectUsers(reading, "WHERE account = $1", {account}));
  if (users.empty()) return std::nullopt;
  ASSIGN_OR_RETURN(auto tenant, activeTenant(reading, users.front().tenant));
  if (!tenant) return std::nullopt;
  return Caller{std::move(*tenant), std::move(users.front()), "user:" + account};
}

Result<Caller> callerOf(Transaction& reading, const User& user) {
  ASSIGN_OR_RETURN(const auto account, accountOfUser(reading, user));
  ASSIGN_OR_RETURN(auto caller, activeUser(reading, account));
  if (caller) return std::move(*caller);
  return fail(Code::NotAllowed, "Tenant {} is disabled. `postern tenant enable {}` restores it.",
              inQuotes(user.tenant), user.tenant);
}

Status checkLabel(std::string_view what, std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (text.size() <= kLongestLabel && isUtf8(text) && trim(text) == text &&
      std::ranges::none_of(text, is_control)) {
    return {};
  }
  return fail(Code::InvalidArgument,
              "{} cannot be {}. Use one line of UTF-8, of at most {} bytes, with no space at "
              "either end.",
              what, inQuotes(text), kLongestLabel);
}

Result<std::optional<Caller>> activePerson(Transaction& reading, const IdentityProvider& provider,
                                           const std::string& tenant, const std::string& id) {
  if (provider.issuesTokens()) {
    ASSIGN_OR_RETURN(const auto outsider, findOutsidePerson(reading, provider, id, tenant));
    if (outsider && outsider->user.id == id) {
      ASSIGN_OR_RETURN(Caller caller, outsideCaller(reading, *outsider));
      return caller;
    }
  }
  ASSIGN_OR_RETURN(
      const auto own,
      reading.queryOne("SELECT account FROM users WHERE tenant = $1 AND id = $2", {tenant, id}));
  if (!own) return std::nullopt;
  return activeUser(reading, own->text(0));
}

}  // namespace postern
