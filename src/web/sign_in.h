#pragma once

#include "identity/federation/hand_over.h"
#include "identity/federation/supabase_sign_in.h"
#include "web/page_request.h"

// Every page takes the forms that sign in and out, and then shows itself again.
namespace postern {

bool isSignInForm(const Fields& form);
Result<Response> signIn(const PageRequest& visit);
Result<Response> signOut(const PageRequest& visit);

/// Sends the browser to the provider at `address`, with cookies that remember `hand_over`.
Response leaveForProvider(const PageRequest& visit, const HandOver& hand_over, std::string address);

/// Where it comes back.
Result<Response> callbackPage(const PageRequest& visit);

/// Takes any of the forms that Supabase's ways to sign in use.
Result<Response> signInAtSupabase(const PageRequest& visit);

/// Goes on to `return_to` signed in, or asks for a second factor, or shows the refusal on the
/// sign-in page with `values`.
Result<Response> concludeSignIn(const PageRequest& visit, const Result<SignInOutcome>& outcome,
                                const std::string& return_to, Json values = {});

}  // namespace postern
