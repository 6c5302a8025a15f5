#pragma once

#include <optional>

#include "admission/admission.h"
#include "http/message.h"

// The HTTP side of admission: where the token is found, and how a refusal is sent.
namespace postern {

/// Returns the bearer token, as a view into the request. Fails with AuthMissing or AuthInvalid.
Result<std::string_view> bearerTokenOf(const Request& request);

/// Returns the 401, 403, 429 or 503 for a refusal. A challenge points to the metadata of the
/// resource at `resource_path`.
Response refusalResponse(const Refusal& refusal, const Site& site, std::string_view resource_path);

/// Returns the 403 that tells a client to ask for the write scope. Returns nothing if asking cannot
/// get the scope, or if the person has refused it.
std::optional<Response> writeScopeChallenge(const Site& site, const Caller& caller);

/// Returns the 503 for a fault of the server's own, and logs the fault.
Response unavailableResponse(const Error& error);

}  // namespace postern
