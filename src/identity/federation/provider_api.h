#pragma once

#include <string>

#include "base/json.h"
#include "http/fetch.h"
#include "query/policy/auth_settings.h"

// Makes requests to the identity provider that the owner chose. They block for a few seconds at
// most. Without a usable answer they fail as Unavailable, with the reason in the error's detail.
namespace postern {

struct ProviderReply : Fetched {
  Json json;  ///< Null if the body is not JSON.
};

constexpr std::string_view kProviderDown =
    "The sign-in provider is not answering. Try again shortly.";
Failure providerDown(std::string reason);

/// Returns any reply but a 5xx. The provider may be on a private address.
Result<ProviderReply> askProvider(const IdentityProvider& provider, const std::string& url,
                                  FetchOptions request = {});

/// Returns the addresses at which clients look for an issuer's metadata, in the order that they
/// try.
Strings metadataAddresses(const std::string& issuer);

/// Fetches the metadata (RFC 8414, or OpenID Connect Discovery), which must name exactly that
/// issuer.
Result<Json> fetchProviderMetadata(const IdentityProvider& provider);

/// Fetches the provider's JWK set. Supabase's has a fixed address, and needs no metadata.
Result<ProviderReply> fetchProviderKeys(const IdentityProvider& provider, const Json& metadata);

}  // namespace postern
