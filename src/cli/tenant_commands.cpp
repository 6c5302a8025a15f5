// The commands `tenant`, `key` and `client`. Keys and clients belong to a tenant, and to no person.
#include "base/redaction.h"
#include "cli/commands.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/tenant_hosts.h"
#include "operations/accounts/accounts.h"
#include "operations/accounts/user_lookup.h"
#include "operations/init/init.h"

namespace postern {
namespace {

std::string hostsText(const Strings& hosts) { return hosts.empty() ? "any" : join(hosts, " "); }

Status listCredentials(const Options& options,
                       Result<std::vector<ServiceCredential>> (*list)(Transaction&)) {
  ASSIGN_OR_RETURN(const auto credentials, deploymentOf(options).read(list));
  std::vector<Json> rows;
  for (const ServiceCredential& credential : credentials) {
    rows.push_back({{"id", credential.id},
                    {"tenant", credential.tenant},
                    {"name", textOrNull(credential.name)},
                    {"created", formatTime(credential.created_at)}});
  }
  return printListing(rows, {"id", "tenant", "name", "created"}, options.json);
}

}  // namespace

Status tenantAddCommand(const Options& options, Deployment& deployment, const Actor& actor) {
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
    ASSIGN_OR_RETURN(const Strings hosts, deployment.read(tenantHosts, options.name));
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

Status keyAddCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const std::string key,
                   issueApiKey(deployment, actor, tenantOf(options), options.name));
  return printSecret("API key", key);
}

Status clientAddCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const ClientSecret client, issueClient(deployment, actor, tenantOf(options),
                                                          options.name, options.redirect_uris));
  return printSecret("client secret", toJson({{"client_id", client.client_id},
                                              {"client_secret", client.client_secret}}));
}

Status keyListCommand(const Options& options) { return listCredentials(options, listApiKeys); }
Status clientListCommand(const Options& options) { return listCredentials(options, listClients); }

Status keyRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  RETURN_IF_ERROR(withdrawApiKey(deployment, actor, options.name));
  printNotice("Removed.");
  return {};
}

Status clientRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  RETURN_IF_ERROR(withdrawClient(deployment, actor, options.name));
  printNotice("Removed.");
  return {};
}

}  // namespace postern
