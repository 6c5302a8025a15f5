#pragma once

#include "identity/federation/redirect_sign_in.h"
#include "identity/sessions/sessions.h"

// Signs people in to the pages through Supabase Auth. A refusal is AuthInvalid or OverLimit, with a
// message for the person. Calls block.
namespace postern {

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

}  // namespace postern
