// The pages that list people, API keys and tenants, and that show one person.
#include "identity/accounts/accounts.h"
#include "identity/accounts/role_names.h"
#include "identity/accounts/tenant_hosts.h"
#include "operations/accounts/accounts.h"
#include "operations/accounts/user_lookup.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kPeopleOnAPage = 100;

Json userListValues(const AdminRequest& admin, const ListedUser& entry) {
  const User& user = entry.user;
  const auto reach = entry.reach(admin.settings());
  const bool is_invited = entry.invited_until.has_value();
  return {{"account", entry.account},
          {"name", user.name},
          {"id", user.id},
          {"tenant", user.tenant},
          {"role", user.role},
          {"email", user.email},
          {"suspended", entry.suspension.has_value()},
          {"invited", !is_invited                                ? ""
                      : *entry.invited_until > admin.actor.now() ? "Invited"
                                                                 : "Invitation expired"},
          {"admin", !reach             ? ""
                    : reach->isWhole() ? "Admin of all tenants"
                                       : "Tenant admin"}};
}

// Returns the roles that the config names and that this admin may give.
Strings rolesToOffer(const AdminRequest& admin) {
  Strings roles = RoleNames(*admin.page.publication).all();
  if (!admin.actor.reach.isWhole()) {
    for (const std::string& role : admin.settings().admin.reserved_roles) std::erase(roles, role);
  }
  return roles;
}

Result<Json> apiKeyRows(const AdminRequest& admin, Transaction& reading) {
  ASSIGN_OR_RETURN(const auto keys, listApiKeys(reading));
  Json rows = Json::array();
  for (const ServiceCredential& key : keys) {
    if (!AdminReach{admin.shownTenant()}.covers(key.tenant)) continue;
    rows.push_back({{"id", key.id},
                    {"name", key.name},
                    {"tenant", key.tenant},
                    {"since", shownTime(key.created_at)}});
  }
  return rows;
}

}  // namespace

Result<Json> peopleView(const AdminRequest& admin) {
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    ASSIGN_OR_RETURN(auto users, listAllUsers(reading, admin.settings(), admin.shownTenant()));
    const std::string sought = foldCase(admin.queryValue("q"));
    std::erase_if(users, [&](const ListedUser& one) {
      const User& user = one.user;
      return foldCase(join({user.name, user.id, user.email, user.role}, "\n")).find(sought) ==
             std::string::npos;
    });
    const auto from = size_t(
        std::clamp<int64_t>(parseInteger(admin.queryValue("from")).value_or(0), 0, INT32_MAX));
    Json values{{"q", admin.queryValue("q")},
                {"total", counted(std::ssize(users), "person", "people")},
                {"people", Json::array()},
                {"roles", rolesToOffer(admin)},
                {"can_invite", !admin.settings().auth.provider.issuesTokens()},
                {"has_api_keys", admin.settings().auth.api_keys}};
    for (size_t i = from; i < std::min(users.size(), from + kPeopleOnAPage); ++i)
      values["people"].push_back(userListValues(admin, users[i]));
    if (users.size() > from + kPeopleOnAPage) {
      values["more"] = adminAddress("people", {{"q", admin.queryValue("q")},
                                               {"tenant", admin.queryValue("tenant")},
                                               {"from", std::to_string(from + kPeopleOnAPage)}});
    }
    const bool retries =
        admin.formValue("action") == "invite" && member(admin.outcome, "bad") == true;
    for (const char* name : {"name", "email", "role", "id", "data"})
      values["typed"][name] = retries ? admin.formValue(name) : "";
    values["retries"] = retries;
    ASSIGN_OR_RETURN(values["tenants"], admin.tenantChoices(reading, admin.shownTenant()));
    ASSIGN_OR_RETURN(values["homes"], admin.tenantChoices(reading, retries ? admin.formTenant()
                                                                           : admin.shownTenant()));
    ASSIGN_OR_RETURN(values["keys"], apiKeyRows(admin, reading));
    values["any_keys"] = !values["keys"].empty();
    return values;
  });
}

Result<Json> personView(const AdminRequest& admin) {
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    ASSIGN_OR_RETURN(const ListedUser entry, admin.shownPerson(reading));
    Json values = userListValues(admin, entry);
    for (const auto& [key, value] : entry.user.data)
      values["data"].push_back({{"key", key}, {"value", value}});
    if (entry.suspension) {
      values["suspension"] = {{"since", shownTime(entry.suspension->since)},
                              {"by", entry.suspension->by},
                              {"reason", entry.suspension->reason}};
    }
    const bool is_self = admin.actor.account == entry.account;
    const IdentityProvider& provider = admin.settings().auth.provider;
    values.update(
        {{"managed", !is_self && checkManages(admin.settings(), admin.actor, entry).has_value()},
         {"is_self", is_self},
         {"is_own", !entry.isOutsider()},
         {"has_key", !entry.isOutsider() && provider.takesAccessKeys()},
         {"roles", rolesToOffer(admin)},
         {"admin_of_tenant", entry.grant && !entry.grant->isWhole()},
         {"admin_of_all", entry.grant && entry.grant->isWhole()},
         {"trail",
          adminAddress("audit", {{"tenant", entry.user.tenant}, {"user", entry.user.id}})}});
    ASSIGN_OR_RETURN(values["connections"], connectionRows(admin, reading, entry.account));
    return values;
  });
}

Result<Json> tenantsView(const AdminRequest& admin) {
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    const std::string& own = admin.actor.reach.tenant;
    ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
    ASSIGN_OR_RETURN(const auto users, listAllUsers(reading, admin.settings(), own));
    ASSIGN_OR_RETURN(const auto active,
                     listActiveConnections(reading, admin.page.site, own, admin.actor.now()));
    std::map<std::string, int64_t> people;
    std::map<std::string, int64_t> connections;
    for (const ListedUser& one : users) ++people[one.user.tenant];
    for (const ConnectionEntry& one : active) ++connections[one.tenant];
    Json values{{"can_share", allowsSharedTenants(*admin.page.publication)}};
    for (const Tenant& tenant : tenants) {
      if (!admin.actor.reach.covers(tenant.id)) continue;
      ASSIGN_OR_RETURN(const Strings hosts, tenantHosts(reading, tenant.id));
      values["rows"].push_back({{"id", tenant.id},
                                {"enabled", tenant.enabled},
                                {"shared", tenant.shares_source},
                                {"hosts", join(hosts, " ")},
                                {"people", counted(people[tenant.id], "person", "people")},
                                {"connections", counted(connections[tenant.id], "connection")}});
    }
    return values;
  });
}

}  // namespace postern
