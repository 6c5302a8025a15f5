// The page that lists tenants.
#include "operations/accounts/tenants.h"

#include "identity/accounts/accounts.h"
#include "identity/accounts/tenant_hosts.h"
#include "web/admin/admin_request.h"

namespace postern {

Result<Json> tenantsView(const AdminRequest& admin) {
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    const std::string& own = admin.actor.reach.tenant;
    ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
    ASSIGN_OR_RETURN(const auto users, listAllUsers(reading, admin.settings(), own));
    ASSIGN_OR_RETURN(const auto active,
                     listActiveConnections(reading, admin.page.site, own, admin.actor.now));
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
