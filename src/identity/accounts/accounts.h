#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/caller.h"
#include "base/result.h"
#include "query/policy/auth_settings.h"
#include "state/store.h"

// Stores tenants, people, API keys and pre-registered clients. These functions check no rights and
// write no audit record: operations/accounts does that. A change holds from the next request after
// its transaction commits.

namespace postern {

/// Adds a tenant. `source` is a URL, or empty to share the config's source with tenant "default".
Status addTenant(Transaction& writing, const std::string& id, const std::string& source, Time now);
Status setTenantEnabled(Transaction& writing, const std::string& id, bool enabled);
Result<Tenant> findTenant(Transaction& reading, const std::string& id);
Result<std::vector<Tenant>> listTenants(Transaction& reading);

/// Adds a user and returns their access key. An empty id defaults to the name. If `seed` is given,
/// the key is derived from it, so that a demo can print the same key again.
Result<std::string> addUser(Transaction& writing, User user, Time now, std::string_view seed = {});
std::string accessKeyFromSeed(std::string_view seed);

/// Finds a user by name. A name is unique only within a tenant, so with an empty `tenant` an
/// ambiguous name is refused.
Result<User> findUser(Transaction& reading, const std::string& name, const std::string& tenant);
Result<std::vector<User>> listUsers(Transaction& reading);
Result<std::string> accountOfUser(Transaction& reading, const User& user);
Result<std::optional<User>> findUserByKey(Transaction& reading, std::string_view access_key);

/// These two also end the user's connections, page sessions and invitation.
Result<std::string> rotateUserKey(Transaction& writing, const User& user);
Status removeUser(Transaction& writing, const User& user);

/// Changes the role and ends the user's connections, which were approved for the old role's tools.
Status setUserRole(Transaction& writing, const User& user, const std::string& role);

/// Returns the user as a caller, with tenant and subject set. It refuses if the tenant is disabled.
Result<Caller> callerOf(Transaction& reading, const User& user);

/// An API key or a pre-registered client.
struct ServiceCredential {
  std::string id;  ///< The public id, which is no secret.
  std::string tenant;
  std::string name;
  Time created_at;
};

/// Returns the public id that is part of an API key, or an empty text if `key` is no API key.
std::string apiKeyId(std::string_view key);

/// Adds an API key and returns it. Only its hash is stored.
Result<std::string> addApiKey(Transaction& writing, const std::string& tenant,
                              const std::string& name, Time now);
Result<std::vector<ServiceCredential>> listApiKeys(Transaction& reading);
Status removeApiKey(Transaction& writing, const std::string& id_or_key);

struct ClientSecret {
  std::string client_id;
  std::string client_secret;
};

/// Adds a confidential client. It can use client credentials and, with `redirect_uris`, the code
/// flow.
Result<ClientSecret> addClient(Transaction& writing, const std::string& tenant,
                               const std::string& name,
                               const std::vector<std::string>& redirect_uris, Time now);
Result<std::vector<ServiceCredential>> listClients(Transaction& reading);
Status removeClient(Transaction& writing, const std::string& id);

constexpr size_t kLongestLabel = 256;

/// Refuses a name or value that could not be listed on one line. The message starts with `what`.
Status checkLabel(std::string_view what, std::string_view text);

// An account is active if it exists and its tenant is enabled. Every credential is checked through
// the functions below, which return nothing for an account that is not active.

Result<std::optional<Tenant>> activeTenant(Transaction& reading, const std::string& id);

/// Returns the account's user as a caller.
Result<std::optional<Caller>> activeUser(Transaction& reading, const std::string& account);

/// Returns the account that an access key opens, even if its tenant is disabled.
Result<std::optional<std::string>> accountOfKey(Transaction& reading, std::string_view access_key);

/// Returns an API key as a caller, with its tenant, subject and public id.
Result<std::optional<Caller>> activeApiKey(Transaction& reading, std::string_view key);

/// Returns a pre-registered client that acts for itself as a caller.
Result<std::optional<Caller>> activeClient(Transaction& reading, const std::string& id);

/// Returns the active person with that id in the tenant, with the rights that they have now. An
/// outside issuer's person has the claims with which they were last seen.
Result<std::optional<Caller>> activePerson(Transaction& reading, const IdentityProvider& provider,
                                           const std::string& tenant, const std::string& id);

}  // namespace postern
