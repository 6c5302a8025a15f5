#pragma once

#include <string>

#include "base/caller.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

// A tenant's list of the assistants that may connect. An empty one admits any. Its entries are
//   claude, example.com   a label or a host, which must be that of the redirect and of any document
//   document:claude       a client whose document is there, wherever its code is sent
//   client:ID             that one client or API key
//   keys                  the tenant's API keys and client credentials
namespace postern {

/// The facts about an assistant that Postern has verified. The name that it gives itself is not
/// one.
struct AssistantProof {
  std::string client;
  std::string redirect_uri;  ///< Where its code was sent; empty if that is unknown.
  bool is_service = false;   ///< It is an API key or a client that acts for itself.
};

/// Parses the entries that an owner typed into their stored spelling. "any" gives an empty list.
Result<Strings> readHostEntries(const Strings& words);

bool hostsAdmit(const Strings& entries, const AssistantProof& proof);

Result<Strings> tenantHosts(Transaction& reading, const std::string& tenant);
Status setTenantHosts(Transaction& writing, const std::string& tenant, const Strings& entries);

/// Fails with `refusal` unless the tenant admits the assistant. A first-party client is not an
/// assistant, and always passes.
Status checkTenantHosts(Transaction& reading, const std::string& tenant,
                        const AssistantProof& proof, const Site& site, Code refusal);

/// Checks an API key, or a client that acts for itself. The refusal is AuthInvalid.
inline Status checkServiceHosts(Transaction& reading, const Caller& service, const Site& site) {
  return checkTenantHosts(reading, service.tenant.id,
                          {.client = service.client, .is_service = true}, site, Code::AuthInvalid);
}

/// Checks the assistant that a person is asked to approve. The refusal is NotAllowed, and is
/// audited.
Status checkHostsAtConsent(AuthContext& context, const Caller& person, const AssistantProof& proof,
                           const Site& site);

}  // namespace postern
