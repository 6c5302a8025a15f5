#pragma once

#include "identity/oauth/consent.h"

// Consent and disconnect against Supabase's authorization API. Calls block, and fail as
// AuthMissing once Supabase has ended the person's session.
namespace postern {

bool isAuthorizationId(std::string_view id);

/// Exactly one is set.
struct SupabaseAuthorization {
  std::optional<ConsentRequest> request;
  std::string redirect;  ///< Back to the client, since an earlier consent covers the request.
};

/// Binds the authorization to the person, and says what it asks for.
Result<SupabaseAuthorization> openSupabaseConsent(AuthContext& context, const std::string& id,
                                                  const Session& session, const Site& site);

/// Gives the URL that takes the decision to the client.
Result<std::string> decideSupabaseConsent(AuthContext& context, const ConsentRequest& request,
                                          const Session& session, Decision decision,
                                          const Site& site);

/// Deletes the person's grant to a client, and with it that client's refresh tokens.
Status withdrawSupabaseGrant(AuthContext& context, const std::string& client,
                             const Session& session, const Site& site);

}  // namespace postern
