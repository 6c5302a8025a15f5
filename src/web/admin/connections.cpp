// The page that lists the active connections, and the audit records about connections.
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kConnectionsShown = 200;

}  // namespace

Result<Json> connectionRows(const AdminRequest& admin, Transaction& reading,
                            const std::string& account) {
  ASSIGN_OR_RETURN(auto connections, listActiveConnections(reading, admin.page.site,
                                                           admin.shownTenant(), admin.actor.now));
  if (!account.empty())
    std::erase_if(connections, [&](const ConnectionEntry& one) { return one.account != account; });
  Json values{{"any", !connections.empty()},
              {"of_all", account.empty()},
              {"total", counted(std::ssize(connections), "connection")},
              {"cut", connections.size() > kConnectionsShown ? Json(kConnectionsShown) : Json()}};
  connections.resize(std::min(connections.size(), kConnectionsShown));
  for (const ConnectionEntry& one : connections) {
    values["each"].push_back({{"id", one.id},
                              {"account", one.account},
                              {"name", one.user_name},
                              {"tenant", one.tenant},
                              {"client", one.client},
                              {"client_name", one.client_name},
                              {"host", one.host},
                              {"writes", one.writes},
                              {"since", shownTime(one.created_at)},
                              {"calls", adminAddress("audit", {{"tenant", one.tenant},
                                                               {"user", one.user},
                                                               {"client", one.client}})}});
  }
  return values;
}

Result<Json> connectionsView(const AdminRequest& admin) {
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    const std::string tenant = admin.shownTenant();
    AuditFilter log;
    if (!tenant.empty()) log.demand("tenant", {tenant});
    log.demand("event", {"consent", "denial", "connect", "disconnect", "settings", "revocation",
                         "code_reuse", "refresh_reuse", "connection-revoke", "user-revoke",
                         "client-revoke", "tenant-revoke", "everything-revoke"});
    const Fields query{{"tenant", tenant}};
    Json values;
    ASSIGN_OR_RETURN(values["tenants"], admin.tenantChoices(reading, tenant));
    ASSIGN_OR_RETURN(values["connections"], connectionRows(admin, reading, ""));
    ASSIGN_OR_RETURN(values["trail"], trailRows(admin, reading, log, "connections", query));
    return values;
  });
}

}  // namespace postern
