// Changes to people and API keys.
#include "identity/accounts/accounts.h"
#include "identity/accounts/labels.h"
#include "identity/accounts/one_time_links.h"
#include "identity/accounts/role_names.h"
#include "web/admin/admin_request.h"

namespace postern {
namespace {

using PersonChange = std::function<Result<Json>(Transaction&, const ListedUser&)>;

// Checks and changes in one transaction. With an `event`, it also records the change.
Result<Json> changePerson(const AdminRequest& visit, const std::string& event,
                          const PersonChange& change) {
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    ASSIGN_OR_RETURN(const ListedUser person, visit.findPerson(writing, visit.sent("account")));
    RETURN_IF_ERROR(visit.checkManages(person));
    if (visit.person != nullptr && visit.person->account == person.account)
      return fail(Code::NotAllowed, "This is your own account. Ask another admin to change it.");
    if (!event.empty()) {
      RETURN_IF_ERROR(visit.act().audit(
          writing, {.event = event, .tenant = person.user.tenant, .user = person.user.id}));
    }
    return change(writing, person);
  });
}

Status checkOwnAccount(const ListedUser& person) {
  if (!person.isOutsider()) return {};
  return fail(Code::NotAllowed, "{} has their account at the issuer. Change it there.",
              person.user.name);
}

Status checkMayGiveRole(const AdminRequest& visit, const std::string& role) {
  RETURN_IF_ERROR(checkLabel("A role", role));
  if (role.empty()) return fail(Code::InvalidArgument, "Give a role.");
  if (visit.sent("new_role").empty()) {
    RETURN_IF_ERROR(RoleNames(*visit.page.publication)
                        .checkGiven(role, R"(If the role is new, tick "New role".)"));
  }
  if (visit.reach.isWhole() || !contains(visit.settings().admin.reserved_roles, role)) return {};
  return fail(Code::NotAllowed, "Only an admin of every tenant can give the role {}.",
              inQuotes(role));
}

// Sign-in through a provider finds people by e-mail address or id in every tenant, and so may the
// policies of a shared database. A tenant's admin must not make a double of someone else's person.
Status checkNoDouble(const AdminRequest& visit, Transaction& reading, const User& user) {
  if (visit.reach.isWhole()) return {};
  const IdentityProvider& provider = visit.settings().auth.provider;
  ASSIGN_OR_RETURN(const Tenant tenant, findTenant(reading, user.tenant));
  const bool has_provider = provider.kind != IdentityProvider::Kind::None;
  if (!has_provider && !tenant.shares_source) return {};
  ASSIGN_OR_RETURN(const auto others, listUsers(reading));
  const bool is_double = std::ranges::any_of(others, [&](const User& other) {
    return other.tenant != user.tenant &&
           (foldCase(other.id) == foldCase(user.id) ||
            (!user.email.empty() && foldCase(other.email) == foldCase(user.email)));
  });
  if (!is_double) return {};
  return fail(Code::NotAllowed,
              "That id or e-mail address is not free. Give another, or ask an admin of every "
              "tenant.");
}

Result<User> invitedUser(const AdminRequest& visit) {
  User user{visit.sent("id"), visit.sent("name"), visit.sentTenant(), visit.sent("role"),
            visit.sent("email")};
  if (user.id.empty()) user.id = user.name;
  if (user.role.empty()) user.role = kDefaultRole;
  if (user.tenant.empty()) user.tenant = kDefaultTenant;
  for (const std::string& line : split(visit.sent("data"), '\n')) {
    if (trim(line).empty()) continue;
    const size_t equals = line.find('=');
    if (equals == std::string::npos ||
        !user.data.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1))).second) {
      return fail(Code::InvalidArgument, "Give each value once, on a line such as employee_id=3.");
    }
  }
  const IdentityProvider& provider = visit.settings().auth.provider;
  if (provider.issuesTokens())
    return fail(Code::NotAllowed, "People come from the issuer. Invite them there.");
  if (!provider.takesAccessKeys() && !provider.match_by_id && user.email.empty()) {
    return fail(Code::InvalidArgument, "Give the e-mail address that they have at {}.",
                provider.name);
  }
  RETURN_IF_ERROR(checkMayGiveRole(visit, user.role));
  return user;
}

Result<Json> invitationFor(const AdminRequest& visit, Transaction& writing,
                           const ListedUser& person) {
  ASSIGN_OR_RETURN(const std::string secret, invitePerson(writing, person, visit.now()));
  return Json{{"text", fmt::format("Send this link to {}. It works once, within {} days, and is "
                                   "not shown again.",
                                   person.user.name, kInvitationLifetime.count())},
              {"secret", fmt::format("{}/invite?link={}", visit.page.site.origin, secret)}};
}

}  // namespace

Result<Json> inviteAction(const AdminRequest& visit) {
  ASSIGN_OR_RETURN(const User user, invitedUser(visit));
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    RETURN_IF_ERROR(checkNoDouble(visit, writing, user));
    const Result<std::string> unseen_key = addUser(writing, user, visit.now());
    if (!unseen_key && unseen_key.error().code == Code::Conflict)
      return fail(Code::Conflict, "Someone in this tenant has that name or id already.");
    RETURN_IF_ERROR(unseen_key);
    ASSIGN_OR_RETURN(const ListedUser person,
                     findListedUser(writing, visit.settings(), user.name, user.tenant));
    RETURN_IF_ERROR(visit.act().audit(
        writing, {.event = "user-invite", .tenant = user.tenant, .user = user.id}));
    return invitationFor(visit, writing, person);
  });
}

Result<Json> inviteAgainAction(const AdminRequest& visit) {
  const auto change = [&](Transaction& writing, const ListedUser& person) -> Result<Json> {
    RETURN_IF_ERROR(checkOwnAccount(person));
    return invitationFor(visit, writing, person);
  };
  return changePerson(visit, "user-invite", change);
}

Result<Json> newKeyAction(const AdminRequest& visit) {
  const auto change = [&](Transaction& writing, const ListedUser& person) -> Result<Json> {
    RETURN_IF_ERROR(checkOwnAccount(person));
    ASSIGN_OR_RETURN(const std::string key, rotateUserKey(writing, person.user));
    return Json{{"text", fmt::format("The new key of {} is not shown again. The old one and its "
                                     "connections have ended.",
                                     person.user.name)},
                {"secret", key}};
  };
  return changePerson(visit, "user-rotate", change);
}

// The person approved the tools of their old role, so they must approve those of the new one.
Result<Json> changeRoleAction(const AdminRequest& visit) {
  const std::string role = visit.sent("role");
  const auto change = [&](Transaction& writing, const ListedUser& person) -> Result<Json> {
    RETURN_IF_ERROR(checkOwnAccount(person));
    RETURN_IF_ERROR(checkMayGiveRole(visit, role));
    if (role == person.user.role) return fail(Code::Conflict, "That is their role already.");
    RETURN_IF_ERROR(setUserRole(writing, person.user, role));
    // A tenant's admin may hold the link, which would now open more than they can give.
    if (contains(visit.settings().admin.reserved_roles, role))
      RETURN_IF_ERROR(withdrawInvitation(writing, person.account));
    AdminAct act = visit.act();
    act.reason = trim(
        utf8Prefix(fmt::format("{} to {}. {}", person.user.role, role, act.reason), kLongestLabel));
    RETURN_IF_ERROR(act.audit(
        writing, {.event = "user-role", .tenant = person.user.tenant, .user = person.user.id}));
    return saying(fmt::format("{} now has the role {}. Their assistants must connect again.",
                              person.user.name, role));
  };
  return changePerson(visit, "", change);
}

Result<Json> suspendAction(const AdminRequest& visit) {
  const auto change = [&](Transaction& writing, const ListedUser& person) -> Result<Json> {
    RETURN_IF_ERROR(turnOff(writing, person.target(), visit.act()));
    return saying(person.user.name + " is suspended, and their assistants are refused.");
  };
  return changePerson(visit, "", change);
}

Result<Json> reinstateAction(const AdminRequest& visit) {
  const auto change = [&](Transaction& writing, const ListedUser& person) -> Result<Json> {
    RETURN_IF_ERROR(turnOn(writing, person.target(), visit.act()));
    return saying(person.user.name + " is back, with the connections that were not ended.");
  };
  return changePerson(visit, "", change);
}

Result<Json> removePersonAction(const AdminRequest& visit) {
  const auto change = [&](Transaction& writing, const ListedUser& person) -> Result<Json> {
    RETURN_IF_ERROR(checkOwnAccount(person));
    if (visit.sent("sure").empty()) return fail(Code::BadRequest, "Tick the box to confirm.");
    RETURN_IF_ERROR(removeUser(writing, person.user));
    return saying(fmt::format("Removed {}, and ended their connections.", person.user.name));
  };
  return changePerson(visit, "user-remove", change);
}

Result<Json> setAdminAction(const AdminRequest& visit) {
  static const std::map<std::string, std::string> events{
      {"none", "admin-remove"}, {"tenant", "admin-add"}, {"all", "admin-add-all"}};
  const std::string level = visit.sent("level");
  if (!events.contains(level)) return fail(Code::BadRequest, "Choose what they are an admin of.");
  if (level == "all") RETURN_IF_ERROR(visit.requireWhole());
  const auto change = [&](Transaction& writing, const ListedUser& person) -> Result<Json> {
    const User& user = person.user;
    if (level == "none") {
      RETURN_IF_ERROR(withdrawAdmin(writing, person.account));
      return saying(user.name + " is no admin by name.");
    }
    RETURN_IF_ERROR(grantAdmin(writing, person.account, {level == "all" ? "" : user.tenant}));
    if (level == "tenant")
      return saying(fmt::format("{} is an admin of tenant {}.", user.name, user.tenant));
    return saying(user.name +
                  " is an admin of every tenant. If a tenant's admin has seen their key, issue a "
                  "new one.");
  };
  return changePerson(visit, events.at(level), change);
}

Result<Json> addApiKeyAction(const AdminRequest& visit) {
  if (!visit.settings().auth.api_keys)
    return fail(Code::NotAllowed, "API keys are turned off on this server.");
  const std::string tenant = visit.sentTenant();
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    ASSIGN_OR_RETURN(const std::string key,
                     addApiKey(writing, tenant, visit.sent("name"), visit.now()));
    RETURN_IF_ERROR(visit.act().audit(
        writing, {.event = "key-add", .tenant = tenant, .client = apiKeyId(key)}));
    return Json{{"text", "The new read-only API key is not shown again."}, {"secret", key}};
  });
}

Result<Json> removeApiKeyAction(const AdminRequest& visit) {
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    ASSIGN_OR_RETURN(const auto keys, listApiKeys(writing));
    const auto key = std::ranges::find(keys, visit.sent("id"), &ServiceCredential::id);
    if (key == keys.end() || !visit.reach.covers(key->tenant))
      return fail(Code::NotFound, "There is no such API key.");
    RETURN_IF_ERROR(removeApiKey(writing, key->id));
    RETURN_IF_ERROR(visit.act().audit(
        writing, {.event = "key-remove", .tenant = key->tenant, .client = key->id}));
    return saying(fmt::format("Removed {}.", key->id));
  });
}

}  // namespace postern
