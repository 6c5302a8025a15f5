// The commands `key` and `client`, for the credentials that belong to a tenant and to no person.
#include "cli/deployment.h"
#include "cli/terminal.h"
#include "operations/accounts/credentials.h"

namespace postern {
namespace {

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

template <typename Withdraw>
Status removeCredential(const Options& options, const Withdraw& withdraw) {
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  Deployment deployment = deploymentOf(options);
  RETURN_IF_ERROR(withdraw(deployment, actor, options.name));
  printNotice("Removed.");
  return {};
}

}  // namespace

Status keyAddCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const std::string key,
                   issueApiKey(deployment, actor, tenantOf(options), options.name));
  return printSecret("API key", key);
}

Status clientAddCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const ClientSecret client, issueClient(deployment, actor, tenantOf(options),
                                                          options.name, options.redirect_uris));
  return printSecret("client secret", toJson({{"client_id", client.client_id},
                                              {"client_secret", client.client_secret}}));
}

Status keyListCommand(const Options& options) { return listCredentials(options, listApiKeys); }
Status clientListCommand(const Options& options) { return listCredentials(options, listClients); }
Status keyRemoveCommand(const Options& options) {
  return removeCredential(options, withdrawApiKey);
}
Status clientRemoveCommand(const Options& options) {
  return removeCredential(options, withdrawClient);
}

}  // namespace postern
