#include "identity/accounts/admins.h"

namespace postern {

std::string accountOfCaller(const Caller& caller) {
  const Strings parts = split(caller.subject, ':');
  return caller.user && parts.size() > 1 ? parts[1] : "";
}

Result<std::optional<AdminReach>> adminReach(Transaction& reading, const Settings& settings,
                                             const Caller& person) {
  if (!person.user) return std::nullopt;
  const User& user = *person.user;
  // An issuer can move a person to another tenant. Their grant for the first does not follow them.
  ASSIGN_OR_RETURN(
      const auto grant,
      reading.queryOne("SELECT tenant FROM admins WHERE account = $1 AND tenant IN ('', $2)",
                       {accountOfCaller(person), user.tenant}));
  if (grant) return AdminReach{grant->text(0)};
  if (!contains(settings.admin.roles, user.role) || user.tenant.empty()) return std::nullopt;
  return AdminReach{user.tenant};
}

Status grantAdmin(Transaction& writing, const std::string& account, const AdminReach& reach) {
  // A tenant's admin may hold the invitation, which would now give them more than they have.
  if (reach.isWhole())
    RETURN_IF_ERROR(writing.execute("DELETE FROM invitations WHERE account = $1", {account}));
  return writing.enqueue(
      "INSERT INTO admins VALUES ($1, $2) ON CONFLICT (account) DO UPDATE SET tenant = $2",
      {account, reach.tenant});
}

Result<std::optional<AdminReach>> withdrawAdmin(Transaction& writing, const std::string& account) {
  ASSIGN_OR_RETURN(const auto grant,
                   writing.queryOne("SELECT tenant FROM admins WHERE account = $1", {account}));
  if (!grant) return std::nullopt;
  RETURN_IF_ERROR(writing.execute("DELETE FROM admins WHERE account = $1", {account}));
  return AdminReach{grant->text(0)};
}

}  // namespace postern
