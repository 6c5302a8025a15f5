#pragma once

#include "identity/oauth/consent.h"

// Gives and withdraws consent through Supabase's authorization API. Calls block, and fail as
// AuthMissing once Supabase has ended the person's session.
namespace postern {

bool isAuthorizationId(std::string_view id);

/// What Supabase wants done with an authorization. Exactly one member is set.
struct SupabaseAuthorization {
  std::optional<ConsentRequest> request;
  std::string redirect;  ///< Leads back to the client, if an earlier consent covers the request.
};

/// Binds the authorization to the person, and returns what it asks for.
Result<SupabaseAuthorization> openSupabaseConsent(AuthContext& context, const std::string& id,
                                                  const Session& session, const Site& site);

/// Passes the decision to Supabase, and returns the URL that takes it to the client.
Result<std::string> decideSupabaseConsent(AuthContext& context, const ConsentRequest& request,
                                          const Session& session, Decision decision,
                                          const Site& site);

/// Deletes the person's grant to a client, and with it that client's refresh tokens.
Status withdrawSupabaseGrant(AuthContext& context, const std::string& client,
                             const Session& session, const Site& site);

}  // namespace postern
