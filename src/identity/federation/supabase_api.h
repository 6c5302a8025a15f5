#pragma once

#include "identity/federation/provider_api.h"

namespace postern {

struct SupabaseCall {
  std::string method = "GET";
  std::string path;  ///< Under /auth/v1, with any query.
  Json body;
  std::string bearer;  ///< The person's own access token, if the call is on their behalf.
};

/// Calls Supabase Auth with the publishable key. It fails as askProvider does, as OverLimit if
/// Supabase is rate-limiting, and as AuthMissing if Supabase no longer accepts the bearer.
Result<ProviderReply> askSupabase(const IdentityProvider& provider, const SupabaseCall& call);

/// Returns the name of the error in a reply, such as "invalid_credentials".
std::string supabaseErrorCode(const ProviderReply& reply);

/// Returns the failure for a reply that the calling code does not expect.
Failure unexpectedSupabaseReply(std::string_view to_what, const ProviderReply& reply);

}  // namespace postern
