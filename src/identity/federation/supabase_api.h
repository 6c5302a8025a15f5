#pragma once

#include "identity/federation/provider_api.h"

namespace postern {

struct SupabaseCall {
  std::string method = "GET";
  std::string path;  ///< Under /auth/v1, with any query.
  Json body;
  std::string bearer;  ///< The person's own access token, if the call is on their behalf.
};

/// Calls Supabase Auth with the publishable key. Fails as askProvider does; as OverLimit if
/// Supabase asks for a pause; and as AuthMissing if it no longer takes the bearer.
Result<ProviderReply> askSupabase(const IdentityProvider& provider, const SupabaseCall& call);

/// The name of the error in a reply, such as "invalid_credentials".
std::string supabaseErrorCode(const ProviderReply& reply);

/// The fault for a reply that nothing accounts for.
Failure unexpectedSupabaseReply(std::string_view to_what, const ProviderReply& reply);

}  // namespace postern
