// The forms of the admin pages. Each reads its fields, calls one operation, and says what it did.
#include <map>

#include "identity/accounts/one_time_links.h"
#include "operations/accounts/accounts.h"
#include "operations/incidents/incidents.h"
#include "web/admin/admin_request.h"

namespace postern {
namespace {

Status checkConfirmed(const AdminRequest& admin) {
  if (!admin.formValue("sure").empty()) return {};
  return fail(Code::BadRequest, "Tick the box to confirm.");
}

Result<User> invitedUser(const AdminRequest& admin) {
  User user{admin.formValue("id"), admin.formValue("name"), admin.formTenant(),
            admin.formValue("role"), admin.formValue("email")};
  for (const std::string& line : split(admin.formValue("data"), '\n')) {
    if (trim(line).empty()) continue;
    const size_t equals = line.find('=');
    if (equals == std::string::npos ||
        !user.data.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1))).second) {
      return fail(Code::InvalidArgument, "Give each value once, on a line such as employee_id=3.");
    }
  }
  return user;
}

Json showingInvitation(const AdminRequest& admin, const IssuedSecret& invitation) {
  return {{"text", fmt::format("Send this link to {}. It works once, within {} days, and is not "
                               "shown again.",
                               invitation.user.name, kInvitationLifetime.count())},
          {"secret", fmt::format("{}/invite?link={}", admin.page.site.origin, invitation.secret)}};
}

Result<Json> inviteAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const User user, invitedUser(admin));
  ASSIGN_OR_RETURN(const auto invitation, invitePerson(admin.deployment, admin.actor, user,
                                                       {!admin.formValue("new_role").empty()}));
  return showingInvitation(admin, invitation);
}

Result<Json> inviteAgainAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const auto invitation,
                   inviteAgain(admin.deployment, admin.actor, admin.formValue("account")));
  return showingInvitation(admin, invitation);
}

Result<Json> newKeyAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const auto key,
                   replaceAccessKey(admin.deployment, admin.actor, admin.formValue("account")));
  return Json{{"text", fmt::format("The new key of {} is not shown again. The old one and its "
                                   "connections have ended.",
                                   key.user.name)},
              {"secret", key.secret}};
}

Result<Json> changeRoleAction(const AdminRequest& admin) {
  const std::string role = admin.formValue("role");
  ASSIGN_OR_RETURN(const auto person,
                   changeRole(admin.deployment, admin.actor, admin.formValue("account"), role,
                              !admin.formValue("new_role").empty()));
  return saying(fmt::format("{} now has the role {}. Their assistants must connect again.",
                            person.user.name, role));
}

Result<Json> suspendAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const auto outcome, turnOff(admin.deployment, admin.actor,
                                               {TargetKind::User, admin.formValue("account")}));
  return saying(outcome.target.name + " is suspended, and their assistants are refused.");
}

Result<Json> reinstateAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const auto outcome, turnOn(admin.deployment, admin.actor,
                                              {TargetKind::User, admin.formValue("account")}));
  return saying(outcome.target.name + " is back, with the connections that were not ended.");
}

Result<Json> removePersonAction(const AdminRequest& admin) {
  RETURN_IF_ERROR(checkConfirmed(admin));
  ASSIGN_OR_RETURN(const auto person,
                   removePerson(admin.deployment, admin.actor, admin.formValue("account")));
  return saying(fmt::format("Removed {}, and ended their connections.", person.user.name));
}

Result<Json> setAdminAction(const AdminRequest& admin) {
  const std::string level = admin.formValue("level");
  const std::string account = admin.formValue("account");
  if (level == "none") {
    ASSIGN_OR_RETURN(const auto person, dismissAdmin(admin.deployment, admin.actor, account));
    return saying(person.user.name + " is no admin by name.");
  }
  if (level != "tenant" && level != "all")
    return fail(Code::BadRequest, "Choose what they are an admin of.");
  ASSIGN_OR_RETURN(const auto person,
                   appointAdmin(admin.deployment, admin.actor, account, level == "all"));
  if (level == "tenant")
    return saying(
        fmt::format("{} is an admin of tenant {}.", person.user.name, person.user.tenant));
  return saying(person.user.name +
                " is an admin of every tenant. If a tenant's admin has seen their key, issue a "
                "new one.");
}

Result<Json> addApiKeyAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const std::string key, issueApiKey(admin.deployment, admin.actor,
                                                      admin.formTenant(), admin.formValue("name")));
  return Json{{"text", "The new read-only API key is not shown again."}, {"secret", key}};
}

Result<Json> removeApiKeyAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const std::string id,
                   withdrawApiKey(admin.deployment, admin.actor, admin.formValue("id")));
  return saying(fmt::format("Removed {}.", id));
}

Result<Json> addTenantAction(const AdminRequest& admin) {
  RETURN_IF_ERROR(createTenant(admin.deployment, admin.actor, admin.formValue("id"), ""));
  return saying(fmt::format("Added tenant {}.", admin.formValue("id")));
}

Result<Json> setHostsAction(const AdminRequest& admin) {
  const std::string id = admin.formValue("id");
  const std::string typed = admin.formValue("hosts");
  ASSIGN_OR_RETURN(const Strings hosts, restrictTenantHosts(admin.deployment, admin.actor, id,
                                                            {typed.empty() ? "any" : typed}));
  return saying(fmt::format("Tenant {} admits {}.", id,
                            hosts.empty() ? "any assistant" : "only: " + join(hosts, " ")));
}

template <AlertAnswer answer>
Result<Json> alertAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const Alert alert,
                   answerAlert(admin.deployment, admin.actor, admin.formValue("id"), answer));
  return saying(fmt::format(
      "{} can call tools, and {}.", alert.user.empty() ? alert.client : alert.user,
      answer == AlertAnswer::Accept
          ? fmt::format("that connection's norm is {} a day", counted(alert.count, "row"))
          : "is counted afresh"));
}

Result<TargetId> formTarget(const AdminRequest& admin) {
  const auto kind = targetKindNamed(admin.formValue("kind"));
  if (!kind) return fail(Code::BadRequest, "Choose a tool, a client or a tenant.");
  return TargetId{*kind, admin.formValue("id")};
}

Result<Json> turnOffAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const TargetId target, formTarget(admin));
  ASSIGN_OR_RETURN(const auto outcome, turnOff(admin.deployment, admin.actor, target));
  return saying(fmt::format("Turned off {}.", outcome.target.words()));
}

Result<Json> turnOnAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const TargetId target, formTarget(admin));
  ASSIGN_OR_RETURN(const auto outcome, turnOn(admin.deployment, admin.actor, target));
  return saying(fmt::format(
      "Turned on {}.{}", outcome.target.words(),
      target.kind == TargetKind::Tool ? "" : " Tokens that were not revoked work again."));
}

Result<Json> revokeAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const TargetId target, formTarget(admin));
  if (target.kind == TargetKind::Everything || target.kind == TargetKind::Tenant)
    RETURN_IF_ERROR(checkConfirmed(admin));
  ASSIGN_OR_RETURN(const auto outcome, revokeTokens(admin.deployment, admin.actor, target));
  return saying(fmt::format("Ended {}.", counted(outcome.connections, "connection")));
}

Result<Json> rotateKeysAction(const AdminRequest& admin) {
  RETURN_IF_ERROR(rotateSigningKeys(admin.deployment, admin.actor));
  return saying("Replaced the signing keys. Connected clients refresh and go on.");
}

}  // namespace

AdminAction adminActionNamed(std::string_view name) {
  static const std::map<std::string_view, AdminAction> actions{
      {"invite", inviteAction},
      {"invite-again", inviteAgainAction},
      {"role", changeRoleAction},
      {"suspend", suspendAction},
      {"reinstate", reinstateAction},
      {"new-key", newKeyAction},
      {"remove", removePersonAction},
      {"set-admin", setAdminAction},
      {"key-add", addApiKeyAction},
      {"key-remove", removeApiKeyAction},
      {"count", countRowsAction},
      {"tenant-add", addTenantAction},
      {"hosts", setHostsAction},
      {"resume", alertAction<AlertAnswer::Unpause>},
      {"accept", alertAction<AlertAnswer::Accept>},
      {"disable", turnOffAction},
      {"enable", turnOnAction},
      {"revoke", revokeAction},
      {"rotate-keys", rotateKeysAction}};
  const auto found = actions.find(name);
  return found == actions.end() ? nullptr : found->second;
}

}  // namespace postern
