// The client credentials grant (RFC 6749 section 4.4): a pre-registered client acts for itself, and
// can only read.

#include "identity/accounts/accounts.h"
#include "identity/accounts/switches.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {

Result<Issue> exchangeClientCredentials(const ClientRequest& client_request) {
  if (!client_request.site.settings.auth.client_credentials) {
    return fail(kUnauthorizedClient, "Client credentials are turned off on this server.");
  }
  if (client_request.client.kind != ClientKind::PreRegistered) {
    return fail(kUnauthorizedClient,
                "Client credentials are for clients that the operator has added.");
  }
  ASSIGN_OR_RETURN(const auto caller, client_request.context.store.read([&](Transaction& reading) {
    return activeClient(reading, client_request.client.id);
  }));
  if (!caller) return fail(kInvalidClient, "This client's access is suspended.");
  RETURN_IF_ERROR(client_request.context.store.read([&](Transaction& reading) -> Status {
    RETURN_IF_ERROR(checkSwitches(reading, *caller));
    return checkServiceHosts(reading, *caller, client_request.site);
  }));
  return Issue{.subject = client_request.client.id, .scope = client_request.site.readScope()};
}

}  // namespace postern
