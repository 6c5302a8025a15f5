// A pre-registered client that acts for itself, read-only (RFC 6749 section 4.4).

#include "identity/accounts/active.h"
#include "identity/accounts/switches.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {

Result<Issue> exchangeClientCredentials(const ClientRequest& asking) {
  if (!asking.site.settings.auth.client_credentials) {
    return fail(kUnauthorizedClient, "Client credentials are turned off on this server.");
  }
  if (asking.client.kind != ClientKind::PreRegistered) {
    return fail(kUnauthorizedClient,
                "Client credentials are for clients that the operator has added.");
  }
  ASSIGN_OR_RETURN(const auto caller, asking.context.store.read([&](Transaction& reading) {
    return activeClient(reading, asking.client.id);
  }));
  if (!caller) return fail(kInvalidClient, "This client's access is suspended.");
  RETURN_IF_ERROR(asking.context.store.read([&](Transaction& reading) -> Status {
    RETURN_IF_ERROR(checkSwitches(reading, *caller));
    return checkServiceHosts(reading, *caller, asking.site);
  }));
  return Issue{.subject = asking.client.id, .scope = asking.site.readScope()};
}

}  // namespace postern
