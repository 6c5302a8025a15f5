#pragma once

#include <string>

#include "base/json.h"
#include "http/fetch.h"
#include "query/policy/auth_settings.h"

// Requests to the identity provider that the operator chose. They block for a few seconds at most.
// When it gives no usable answer they fail as Unavailable, with the reason as the detail.
namespace postern {

struct ProviderReply : Fetched {
  Json json;  ///< Null if the body is not JSON.
};

constexpr std::string_view kProviderDown =
    "The sign-in provider is not answering. Try again shortly.";
Failure providerDown(std::string reason);

/// Gives any answer but a 5xx. The provider may be on a private address.
Result<ProviderReply> askProvider(const IdentityProvider& provider, const std::string& url,
                                  FetchOptions request = {});

/// Where clients look for an issuer's metadata, in their order.
Strings metadataAddresses(const std::string& issuer);

/// Its metadata (RFC 8414, or OpenID Connect Discovery), which names exactly that issuer.
Result<Json> fetchProviderMetadata(const IdentityProvider& provider);

/// Its JWK set, as `json`. Supabase's has a fixed address, and needs no metadata.
Result<ProviderReply> fetchProviderKeys(const IdentityProvider& provider, const Json& metadata);

}  // namespace postern
