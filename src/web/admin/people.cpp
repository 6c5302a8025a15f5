// People and API keys, as they are shown.
#include "identity/accounts/accounts.h"
#include "identity/accounts/role_names.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kPeopleOnAPage = 100;

Json userListValues(const AdminRequest& visit, const ListedUser& entry) {
  const User& user = entry.user;
  const auto reach = entry.reach(visit.settings());
  const bool is_invited = entry.invited_until.has_value();
  return {{"account", entry.account},
          {"name", user.name},
          {"id", user.id},
          {"tenant", user.tenant},
          {"role", user.role},
          {"email", user.email},
          {"suspended", entry.suspension.has_value()},
          {"invited", !is_invited                          ? ""
                      : *entry.invited_until > visit.now() ? "Invited"
                                                           : "Invitation expired"},
          {"admin", !reach             ? ""
                    : reach->isWhole() ? "Admin of all tenants"
                                       : "Tenant admin"}};
}

// Those that the config knows of, as suggestions.
Strings rolesToOffer(const AdminRequest& visit) {
  Strings roles = RoleNames(*visit.page.publication).all();
  if (!visit.reach.isWhole()) {
    for (const std::string& role : visit.settings().admin.reserved_roles) std::erase(roles, role);
  }
  return roles;
}

Result<Json> apiKeyRows(const AdminRequest& visit, Transaction& reading) {
  ASSIGN_OR_RETURN(const auto keys, listApiKeys(reading));
  Json rows = Json::array();
  for (const ServiceCredential& key : keys) {
    if (!AdminReach{visit.shownTenant()}.covers(key.tenant)) continue;
    rows.push_back({{"id", key.id},
                    {"name", key.name},
                    {"tenant", key.tenant},
                    {"since", shownTime(key.created_at)}});
  }
  return rows;
}

}  // namespace

Result<Json> peopleView(const AdminRequest& visit) {
  return visit.store().read([&](Transaction& reading) -> Result<Json> {
    ASSIGN_OR_RETURN(auto users, listAllUsers(reading, visit.settings(), visit.shownTenant()));
    const std::string sought = foldCase(visit.asked("q"));
    std::erase_if(users, [&](const ListedUser& one) {
      const User& user = one.user;
      return foldCase(join({user.name, user.id, user.email, user.role}, "\n")).find(sought) ==
             std::string::npos;
    });
    const auto from =
        size_t(std::clamp<int64_t>(parseInteger(visit.asked("from")).value_or(0), 0, INT32_MAX));
    Json values{{"q", visit.asked("q")},
                {"total", counted(std::ssize(users), "person", "people")},
                {"people", Json::array()},
                {"roles", rolesToOffer(visit)},
                {"can_invite", !visit.settings().auth.provider.issuesTokens()},
                {"has_api_keys", visit.settings().auth.api_keys}};
    for (size_t i = from; i < std::min(users.size(), from + kPeopleOnAPage); ++i)
      values["people"].push_back(userListValues(visit, users[i]));
    if (users.size() > from + kPeopleOnAPage) {
      values["more"] = adminAddress("people", {{"q", visit.asked("q")},
                                               {"tenant", visit.asked("tenant")},
                                               {"from", std::to_string(from + kPeopleOnAPage)}});
    }
    const bool retries = visit.sent("action") == "invite" && member(visit.outcome, "bad") == true;
    for (const char* name : {"name", "email", "role", "id", "data"})
      values["typed"][name] = retries ? visit.sent(name) : "";
    values["retries"] = retries;
    ASSIGN_OR_RETURN(values["tenants"], visit.tenantChoices(reading, visit.shownTenant()));
    ASSIGN_OR_RETURN(values["homes"], visit.tenantChoices(reading, retries ? visit.sentTenant()
                                                                           : visit.shownTenant()));
    ASSIGN_OR_RETURN(values["keys"], apiKeyRows(visit, reading));
    values["any_keys"] = !values["keys"].empty();
    return values;
  });
}

Result<Json> personView(const AdminRequest& visit) {
  return visit.store().read([&](Transaction& reading) -> Result<Json> {
    ASSIGN_OR_RETURN(const ListedUser entry, visit.findPerson(reading, visit.asked("account")));
    Json values = userListValues(visit, entry);
    for (const auto& [key, value] : entry.user.data)
      values["data"].push_back({{"key", key}, {"value", value}});
    if (entry.suspension) {
      values["suspension"] = {{"since", shownTime(entry.suspension->since)},
                              {"by", entry.suspension->by},
                              {"reason", entry.suspension->reason}};
    }
    const bool is_self = visit.person != nullptr && visit.person->account == entry.account;
    const IdentityProvider& provider = visit.settings().auth.provider;
    values.update({{"managed", !is_self && visit.checkManages(entry).has_value()},
                   {"is_self", is_self},
                   {"is_own", !entry.isOutsider()},
                   {"has_key", !entry.isOutsider() && provider.takesAccessKeys()},
                   {"roles", rolesToOffer(visit)},
                   {"admin_of_tenant", entry.grant && !entry.grant->isWhole()},
                   {"admin_of_all", entry.grant && entry.grant->isWhole()},
                   {"trail", adminAddress("audit", {{"tenant", entry.user.tenant},
                                                    {"user", entry.user.id}})}});
    ASSIGN_OR_RETURN(values["connections"], connectionRows(visit, reading, entry.account));
    return values;
  });
}

}  // namespace postern
