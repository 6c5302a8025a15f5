#include "config/config.h"
#include "config/history.h"
#include "operations/accounts/accounts.h"

namespace postern {
namespace {

// Credentials are often made before the first publish, and then the config as edited decides.
Result<AuthSettings> authSettings(Transaction& reading, const Path& folder) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  if (live) return live->settings().auth;
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  return config.settings.auth;
}

}  // namespace

Result<std::string> issueApiKey(Deployment& deployment, const Actor& actor,
                                const std::string& tenant, const std::string& name) {
  RETURN_IF_ERROR(actor.requireTenant(tenant));
  return deployment.write([&](Transaction& writing) -> Result<std::string> {
    ASSIGN_OR_RETURN(const AuthSettings settings, authSettings(writing, deployment.folder()));
    if (!settings.api_keys) {
      return fail(Code::NotAllowed, "API keys are turned off {}.",
                  actor.isAtTerminal() ? R"(by "auth": {"api_keys": false})" : "on this server");
    }
    ASSIGN_OR_RETURN(std::string key, addApiKey(writing, tenant, name, actor.now()));
    RETURN_IF_ERROR(
        actor.audit(writing, {.event = "key-add", .tenant = tenant, .client = apiKeyId(key)}));
    return key;
  });
}

Result<std::string> withdrawApiKey(Deployment& deployment, const Actor& actor,
                                   const std::string& id_or_key) {
  const std::string given(trim(id_or_key));
  const std::string id = apiKeyId(given).empty() ? given : apiKeyId(given);
  return deployment.write([&](Transaction& writing) -> Result<std::string> {
    ASSIGN_OR_RETURN(const auto keys, listApiKeys(writing));
    const auto key = std::ranges::find(keys, id, &ServiceCredential::id);
    if (key == keys.end() || !actor.reach.covers(key->tenant)) {
      return fail(Code::NotFound, "There is no such API key.{}",
                  actor.isAtTerminal() ? " `postern key list` shows their ids." : "");
    }
    RETURN_IF_ERROR(removeApiKey(writing, given));
    RETURN_IF_ERROR(
        actor.audit(writing, {.event = "key-remove", .tenant = key->tenant, .client = id}));
    return id;
  });
}

// People of any tenant can sign in through a client, so a tenant's admin manages none.
Result<ClientSecret> issueClient(Deployment& deployment, const Actor& actor,
                                 const std::string& tenant, const std::string& name,
                                 const Strings& redirect_uris) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  return deployment.write([&](Transaction& writing) -> Result<ClientSecret> {
    ASSIGN_OR_RETURN(const AuthSettings settings, authSettings(writing, deployment.folder()));
    if (!settings.client_credentials && redirect_uris.empty()) {
      return fail(Code::NotAllowed,
                  "Client credentials are turned off, so a client needs a --redirect-uri.");
    }
    ASSIGN_OR_RETURN(ClientSecret client,
                     addClient(writing, tenant, name, redirect_uris, actor.now()));
    RETURN_IF_ERROR(actor.audit(
        writing, {.event = "client-add", .tenant = tenant, .client = client.client_id}));
    return client;
  });
}

Status withdrawClient(Deployment& deployment, const Actor& actor, const std::string& id) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  return deployment.write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const auto clients, listClients(writing));
    const auto added = std::ranges::find(clients, id, &ServiceCredential::id);
    RETURN_IF_ERROR(removeClient(writing, id));
    return actor.audit(writing, {.event = "client-remove",
                                 .tenant = added == clients.end() ? "" : added->tenant,
                                 .client = id});
  });
}

}  // namespace postern
