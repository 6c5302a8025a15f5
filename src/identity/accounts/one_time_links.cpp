#include "identity/accounts/one_time_links.h"

#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/sessions/sessions.h"

namespace postern {

Result<std::string> addAdminLink(Transaction& writing, const AdminPass& pass, Time now) {
  if (!pass.reach.isWhole()) RETURN_IF_ERROR(findTenant(writing, pass.reach.tenant));
  std::string secret = newSecret("pst_admin_");
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO admin_passes VALUES ($1, 0, $2, $3, $4, $5)",
      {secretHash(secret), pass.reach.tenant, pass.made_by, now + kAdminLinkLifetime, pass.login}));
  return secret;
}

Result<std::optional<AdminPass>> findAdminPass(Transaction& reading, std::string_view secret,
                                               bool is_session, Time now) {
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT tenant, made_by, login FROM admin_passes WHERE secret_hash = $1 AND "
                       "is_session = $2 AND expires_at > $3 AND (tenant = '' OR tenant IN "
                       "(SELECT id FROM tenants WHERE enabled = 1))",
                       {secretHash(secret), is_session, now}));
  if (!row) return std::nullopt;
  return AdminPass{{row->text(0)}, row->text(1), row->text(2)};
}

Result<std::string> redeemAdminLink(Transaction& writing, std::string_view secret, Time now) {
  std::string cookie = newSecret("");
  RETURN_IF_ERROR(
      writing.execute("UPDATE admin_passes SET secret_hash = $2, is_session = 1, expires_at = $3 "
                      "WHERE secret_hash = $1",
                      {secretHash(secret), secretHash(cookie), now + kSessionLifetime}));
  return cookie;
}

Status endAdminPass(Transaction& writing, std::string_view secret) {
  return writing.enqueue("DELETE FROM admin_passes WHERE secret_hash = $1", {secretHash(secret)});
}

Result<std::string> addInvitation(Transaction& writing, const ListedUser& person, Time now) {
  RETURN_IF_ERROR(rotateUserKey(writing, person.user));  // Nobody sees the new key.
  std::string secret = newSecret("pst_invite_");
  RETURN_IF_ERROR(writing.execute("INSERT INTO invitations VALUES ($1, $2, $3)",
                                  {person.account, secretHash(secret), now + kInvitationLifetime}));
  return secret;
}

Status withdrawInvitation(Transaction& writing, const std::string& account) {
  return writing.enqueue("DELETE FROM invitations WHERE account = $1", {account});
}

Result<std::optional<ListedUser>> findInvitation(Transaction& reading, const Settings& settings,
                                                 std::string_view secret, Time now) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT account FROM invitations WHERE secret_hash = $1 AND "
                                    "expires_at > $2",
                                    {secretHash(secret), now}));
  if (!row) return std::nullopt;
  ASSIGN_OR_RETURN(const auto active, activeUser(reading, row->text(0)));
  ASSIGN_OR_RETURN(auto found, listAllUsers(reading, settings, "", row->text(0)));
  if (!active || found.empty() || found.front().suspension) return std::nullopt;
  return std::make_optional(std::move(found.front()));
}

}  // namespace postern
