#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/caller.h"
#include "state/store.h"

// Tenants, people, API keys and pre-registered clients, as the operator manages them. Each change
// takes a writing transaction, and is in force from the next request after it commits.
namespace postern {

/// `source` is a URL, or empty to share the config's source with tenant "default".
Status addTenant(Transaction& writing, const std::string& id, const std::string& source, Time now);
Status setTenantEnabled(Transaction& writing, const std::string& id, bool enabled);
Result<Tenant> findTenant(Transaction& reading, const std::string& id);
Result<std::vector<Tenant>> listTenants(Transaction& reading);

/// Returns the personal access key. An empty id defaults to the name. `seed`, if given, replaces
/// randomness as the key's material, so that a demo can print the same key again.
Result<std::string> addUser(Transaction& writing, User user, Time now, std::string_view seed = {});
std::string accessKeyFromSeed(std::string_view seed);

/// Names are unique within a tenant. With `tenant` empty, an ambiguous name is refused.
Result<User> findUser(Transaction& reading, const std::string& name, const std::string& tenant);
Result<std::vector<User>> listUsers(Transaction& reading);
Result<std::string> accountOfUser(Transaction& reading, const User& user);
Result<std::optional<User>> findUserByKey(Transaction& reading, std::string_view access_key);

/// Both end the user's connections and page sessions.
Result<std::string> rotateUserKey(Transaction& writing, const User& user);
Status removeUser(Transaction& writing, const User& user);

/// Ends the user's connections, which were approved for the tools of another role.
Status setUserRole(Transaction& writing, const User& user, const std::string& role);

/// The user as a caller, with tenant and subject set. Refused if the tenant is disabled.
Result<Caller> callerOf(Transaction& reading, const User& user);

/// An API key or a pre-registered client.
struct ServiceCredential {
  std::string id;  ///< Public.
  std::string tenant;
  std::string name;
  Time created_at;
};

/// The public id that a key holds; empty if it is no API key.
std::string apiKeyId(std::string_view key);

/// Returns the key.
Result<std::string> addApiKey(Transaction& writing, const std::string& tenant,
                              const std::string& name, Time now);
Result<std::vector<ServiceCredential>> listApiKeys(Transaction& reading);
Status removeApiKey(Transaction& writing, const std::string& id_or_key);

struct ClientSecret {
  std::string client_id;
  std::string client_secret;
};

/// A confidential client. It can use client credentials, and with `redirect_uris` the code flow.
Result<ClientSecret> addClient(Transaction& writing, const std::string& tenant,
                               const std::string& name,
                               const std::vector<std::string>& redirect_uris, Time now);
Result<std::vector<ServiceCredential>> listClients(Transaction& reading);
Status removeClient(Transaction& writing, const std::string& id);

}  // namespace postern
