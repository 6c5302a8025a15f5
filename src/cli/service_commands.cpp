#include "cli/deployment.h"
#include "cli/terminal.h"
#include "config/history.h"

// API keys and pre-registered clients: the credentials that belong to a tenant and to no person.
namespace postern {
namespace {

using Credentials = std::vector<ServiceCredential>;
using ListCredentials = Result<Credentials> (*)(Transaction&);
using RemoveCredential = Status (*)(Transaction&, const std::string&);

Result<AuthSettings> authSettings(Transaction& reading, const Path& folder) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  if (live) return live->settings().auth;
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  return config.settings.auth;
}

Status listCredentials(const Options& options, ListCredentials list) {
  ASSIGN_OR_RETURN(const Credentials credentials, withState(options, Access::Read, list));
  std::vector<Json> rows;
  for (const ServiceCredential& credential : credentials) {
    rows.push_back({{"id", credential.id},
                    {"tenant", credential.tenant},
                    {"name", textOrNull(credential.name)},
                    {"created", formatTime(credential.created_at)}});
  }
  return printListing(rows, {"id", "tenant", "name", "created"}, options.json);
}

Status removeCredential(const Options& options, const std::string& event, ListCredentials list,
                        RemoveCredential remove) {
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const Credentials before, list(writing));
    RETURN_IF_ERROR(remove(writing, options.name));
    ASSIGN_OR_RETURN(const Credentials after, list(writing));
    // A key may be named by its secret, so the one that went is found by comparing.
    const auto gone =
        std::ranges::mismatch(before, after, {}, &ServiceCredential::id, &ServiceCredential::id)
            .in1;
    return gone == before.end() ? Status()
                                : auditChange(writing, event, gone->tenant, "", gone->id);
  }));
  printNotice("Removed.");
  return {};
}

}  // namespace

Status keyAddCommand(const Options& options) {
  std::string key;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const AuthSettings settings, authSettings(writing, options.folder));
    if (!settings.api_keys)
      return fail(Code::NotAllowed, R"(API keys are turned off by "auth": {{"api_keys": false}}.)");
    ASSIGN_OR_RETURN(key, addApiKey(writing, tenantOf(options), options.name, systemClock().now()));
    return auditChange(writing, "key-add", tenantOf(options), "", apiKeyId(key));
  }));
  return printSecret("API key", key);
}

Status clientAddCommand(const Options& options) {
  ClientSecret client;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const AuthSettings settings, authSettings(writing, options.folder));
    if (!settings.client_credentials && options.redirect_uris.empty()) {
      return fail(Code::NotAllowed,
                  "Client credentials are turned off, so a client needs a --redirect-uri.");
    }
    ASSIGN_OR_RETURN(client, addClient(writing, tenantOf(options), options.name,
                                       options.redirect_uris, systemClock().now()));
    return auditChange(writing, "client-add", tenantOf(options), "", client.client_id);
  }));
  return printSecret("client secret", toJson({{"client_id", client.client_id},
                                              {"client_secret", client.client_secret}}));
}

Status keyListCommand(const Options& options) { return listCredentials(options, listApiKeys); }
Status clientListCommand(const Options& options) { return listCredentials(options, listClients); }
Status keyRemoveCommand(const Options& options) {
  return removeCredential(options, "key-remove", listApiKeys, removeApiKey);
}
Status clientRemoveCommand(const Options& options) {
  return removeCredential(options, "client-remove", listClients, removeClient);
}

}  // namespace postern
