#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/tenant_hosts.h"
#include "web/admin/admin_request.h"

namespace postern {
namespace {

// Whether the live surface keeps tenants apart in one source.
bool takesSharingTenants(const Publication& publication) {
  return publication.settings().shared_sources && publication.unfitForSharing().empty();
}

}  // namespace

Result<Json> tenantsView(const AdminRequest& visit) {
  return visit.store().read([&](Transaction& reading) -> Result<Json> {
    const std::string& own = visit.reach.tenant;
    ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
    ASSIGN_OR_RETURN(const auto users, listAllUsers(reading, visit.settings(), own));
    ASSIGN_OR_RETURN(const auto standing,
                     listActiveConnections(reading, visit.page.site, own, visit.now()));
    std::map<std::string, int64_t> people;
    std::map<std::string, int64_t> connections;
    for (const ListedUser& one : users) ++people[one.user.tenant];
    for (const ConnectionEntry& one : standing) ++connections[one.tenant];
    Json values{{"can_share", takesSharingTenants(*visit.page.publication)}};
    for (const Tenant& tenant : tenants) {
      if (!visit.reach.covers(tenant.id)) continue;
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

Result<Json> addTenantAction(const AdminRequest& visit) {
  RETURN_IF_ERROR(visit.requireWhole());
  const std::string id = visit.sent("id");
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing, visit.page.publication));
    if (!takesSharingTenants(*live)) {
      return fail(Code::NotAllowed,
                  "Tenants cannot share this source. Use \"postern tenant add ID --source URL\".");
    }
    RETURN_IF_ERROR(addTenant(writing, id, "", visit.now()));
    RETURN_IF_ERROR(visit.act().audit(writing, {.event = "tenant-add", .tenant = id}));
    return saying(fmt::format("Added tenant {}.", id));
  });
}

// The list is the operator's restriction on a tenant, so its own admin cannot lift it.
Result<Json> setHostsAction(const AdminRequest& visit) {
  RETURN_IF_ERROR(visit.requireWhole());
  const std::string id = visit.sent("id");
  const Strings words = split(visit.sent("hosts"), ' ');
  ASSIGN_OR_RETURN(const Strings hosts, readHostEntries(words.empty() ? Strings{"any"} : words));
  RETURN_IF_ERROR(visit.store().write([&](Transaction& writing) -> Status {
    RETURN_IF_ERROR(setTenantHosts(writing, id, hosts));
    return visit.act().audit(writing, {.event = "tenant-hosts", .tenant = id});
  }));
  return saying(fmt::format("Tenant {} admits {}.", id,
                            hosts.empty() ? "any assistant" : "only: " + join(hosts, " ")));
}

}  // namespace postern
