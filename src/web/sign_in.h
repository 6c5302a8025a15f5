#pragma once

#include "identity/federation/redirect_sign_in.h"
#include "identity/federation/supabase_sign_in.h"
#include "web/page_request.h"

// Handles the forms that sign in and out. Every page accepts them, and is then shown again.
namespace postern {

bool isSignInForm(const Fields& form);
Result<Response> signIn(const PageRequest& page);
Result<Response> signOut(const PageRequest& page);

/// Sends the browser to the provider at `address`, with cookies that remember `hand_over`.
Response leaveForProvider(const PageRequest& page, const RedirectSignIn& hand_over,
                          std::string address);

/// The page to which the provider sends the browser back.
Result<Response> callbackPage(const PageRequest& page);

/// Finishes a sign-in: it redirects to `return_to` with the session's cookie, or asks for a second
/// factor, or shows the refusal on the sign-in page with `values`.
Result<Response> concludeSignIn(const PageRequest& page, const Result<SignInOutcome>& outcome,
                                const std::string& return_to, Json values = {});

}  // namespace postern
