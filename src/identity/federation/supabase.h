#pragma once

#include "identity/federation/provider_api.h"
#include "identity/federation/redirect_sign_in.h"
#include "identity/oauth/consent.h"
#include "identity/sessions/sessions.h"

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

// Signs people in to the pages through Supabase Auth. A refusal is AuthInvalid or OverLimit, with a
// message for the person. Calls block.

class SupabaseSignIn {
 public:
  SupabaseSignIn(AuthContext& context, const Site& site) : context_(context), site_(site) {}

  Result<SignInOutcome> withPassword(const std::string& email, const std::string& password);

  /// E-mails a code. For an address without an account it also succeeds, and sends nothing.
  Status sendCode(const std::string& email);
  Result<SignInOutcome> withCode(const std::string& email, const std::string& code);

  /// A social sign-in sends the browser to this address, and ends with withCallback.
  std::string socialAddress(const std::string& social, const RedirectSignIn& redirect) const;
  Result<SignInOutcome> withCallback(const RedirectSignIn& redirect, const Fields& query);

  Result<SignInOutcome> withSecondFactor(std::string_view pending, const std::string& code);

  /// Ends the session at Supabase, and none of the person's others.
  Status signOut(const Session& session);

 private:
  Status countAttempt(const std::string& who);
  Result<Json> post(const SupabaseCall& call, std::string_view refusal);
  Result<SignInOutcome> signInBy(const SupabaseCall& call, std::string_view refusal);

  AuthContext& context_;
  const Site& site_;
};

// Gives and withdraws consent through Supabase's authorization API. Calls block, and fail as
// AuthMissing once Supabase has ended the person's session.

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
