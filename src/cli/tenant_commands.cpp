// The commands that add and list tenants, and set which assistants they admit.
#include "base/redaction.h"
#include "cli/deployment.h"
#include "cli/terminal.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/tenant_hosts.h"
#include "operations/accounts/tenants.h"
#include "operations/accounts/user_lookup.h"
#include "operations/init/built_in_apps.h"

namespace postern {
namespace {

std::string hostsText(const Strings& hosts) { return hosts.empty() ? "any" : join(hosts, " "); }

}  // namespace

Status tenantAddCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  Deployment deployment = deploymentOf(options);
  const auto create = [&] { return createTenant(deployment, actor, options.name, options.source); };
  RETURN_IF_ERROR(options.app.empty()
                      ? create()
                      : addTenantWithAppDatabase(deployment, options.app, options.source, create));
  printNotice(
      fmt::format("Added tenant {0}. Give it people with \"postern user add NAME --tenant {0}\".",
                  options.name));
  return {};
}

Status tenantListCommand(const Options& options) {
  std::vector<Json> rows;
  RETURN_IF_ERROR(deploymentOf(options).read([&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
    for (const Tenant& tenant : tenants) {
      ASSIGN_OR_RETURN(const Strings hosts, tenantHosts(reading, tenant.id));
      rows.push_back({{"id", tenant.id},
                      {"enabled", tenant.enabled},
                      {"shared", tenant.shares_source},
                      {"hosts", options.json ? (hosts.empty() ? Json() : Json(hosts))
                                             : Json(hostsText(hosts))},
                      {"source", textOrNull(withoutPassword(tenant.source))}});
    }
    return {};
  }));
  return printListing(rows, {"id", "enabled", "shared", "hosts", "source"}, options.json);
}

Status tenantHostsCommand(const Options& options) {
  Deployment deployment = deploymentOf(options);
  if (options.ids.empty()) {
    ASSIGN_OR_RETURN(const Strings hosts, deployment.read([&](Transaction& reading) {
      return tenantHosts(reading, options.name);
    }));
    return printResult(hostsText(hosts));
  }
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  ASSIGN_OR_RETURN(const Settings settings, deployment.read(liveSettings));
  ASSIGN_OR_RETURN(const Strings hosts,
                   restrictTenantHosts(deployment, actor, options.name, options.ids));
  if (hosts.empty()) {
    printNotice(fmt::format("Tenant {} admits any assistant.", options.name));
    return {};
  }
  printNotice(fmt::format("Tenant {} admits only: {}.", options.name, hostsText(hosts)));
  if (!hostsAdmit(hosts, {.is_service = true}))
    printNotice(
        R"(Its API keys and client credentials prove no host. To admit them, add "keys" or client:ID.)");
  if (settings.auth.provider.issuesTokens() && !settings.auth.provider.isSupabase())
    printNotice(
        "An outside issuer's tokens prove no host either, so only document:NAME and client:ID "
        "admit them.");
  return {};
}

}  // namespace postern
