#include "identity/accounts/keys.h"
#include "identity/federation/supabase.h"
#include "identity/oauth/redirects.h"
#include "identity/sessions/sessions.h"

namespace postern {
namespace {

constexpr int64_t kAttemptsPerMinute = 10;
constexpr std::chrono::minutes kSecondFactorLifetime{5};
constexpr std::string_view kSecondFactorPurpose = "second factor";
constexpr std::string_view kWrongCode = "That code is wrong, or has expired.";

Failure captchaRequired() {
  return fail(Code::AuthInvalid,
              "That way of signing in needs a CAPTCHA, which this page cannot show.");
}

}  // namespace

// Supabase sees Postern's address for everyone, so Postern itself limits guesses at one account.
Status SupabaseSignIn::countAttempt(const std::string& who) {
  const int64_t wait =
      context_.failed_sign_ins.admit(secretHash(lowerAscii(who)), kAttemptsPerMinute).count();
  if (wait == 0) return {};
  return fail(Code::OverLimit, "Too many attempts. Try again in {}.", counted(wait, "second"));
}

Result<Json> SupabaseSignIn::post(const SupabaseCall& call, std::string_view refusal) {
  ASSIGN_OR_RETURN(ProviderReply reply, askSupabase(site_.provider(), call));
  if (reply.status == 200) return std::move(reply.json);
  if (supabaseErrorCode(reply) == "captcha_failed") return captchaRequired();
  if (reply.status < 400 || reply.status == 401) return unexpectedSupabaseReply("a sign-in", reply);
  return fail(Code::AuthInvalid, "{}", refusal);
}

// Makes a call that Supabase answers with tokens, and starts a session with them.
Result<SignInOutcome> SupabaseSignIn::signInBy(const SupabaseCall& call, std::string_view refusal) {
  ASSIGN_OR_RETURN(const Json tokens, post(call, refusal));
  const std::string text = textMember(tokens, "access_token");
  ASSIGN_OR_RETURN(const OutsideToken token, readFirstPartyToken(context_, text, site_));
  // Supabase leaves it to each app to ask for a second factor, so these pages must ask too.
  bool needs_factor = false;
  for (const Json& factor : member(member(tokens, "user"), "factors")) {
    if (textMember(factor, "status") != "verified" || textMember(token.claims, "aal") == "aal2") {
      continue;
    }
    needs_factor = true;
    if (textMember(factor, "factor_type") != "totp") continue;
    const Json pending{{"token", text},
                       {"factor", member(factor, "id")},
                       {"expires", unixMillis(context_.clock.now() + kSecondFactorLifetime)}};
    return SignInOutcome{.pending =
                             sealText(context_.sealing_key, toJson(pending), kSecondFactorPurpose)};
  }
  if (needs_factor) {
    return fail(
        Code::AuthInvalid,
        "This page cannot use your second factor. Add an authenticator app to your account.");
  }
  ASSIGN_OR_RETURN(std::string cookie, startOutsideSession(context_, text, token, site_));
  return SignInOutcome{std::move(cookie)};
}

Result<SignInOutcome> SupabaseSignIn::withPassword(const std::string& email,
                                                   const std::string& password) {
  RETURN_IF_ERROR(countAttempt(email));
  return signInBy(
      {"POST", "/token?grant_type=password", {{"email", email}, {"password", password}}},
      "That e-mail address and password do not open an account.");
}

Status SupabaseSignIn::sendCode(const std::string& email) {
  RETURN_IF_ERROR(countAttempt(email));
  ASSIGN_OR_RETURN(
      const ProviderReply reply,
      askSupabase(site_.provider(), {"POST", "/otp", {{"email", email}, {"create_user", false}}}));
  const std::string error = supabaseErrorCode(reply);
  if (reply.status == 200 || error == "otp_disabled") return {};
  if (error == "captcha_failed") return captchaRequired();
  if (error == "email_address_not_authorized") {
    return fail(Code::AuthInvalid,
                "No code can be sent: this Supabase project has no SMTP server of its own. Sign "
                "in another way, and tell whoever runs this server.");
  }
  if (reply.status == 401) return unexpectedSupabaseReply("a request for a code", reply);
  return fail(Code::AuthInvalid, "No code can be sent to that address.");
}

Result<SignInOutcome> SupabaseSignIn::withCode(const std::string& email, const std::string& code) {
  RETURN_IF_ERROR(countAttempt(email));
  return signInBy({"POST", "/verify", {{"type", "email"}, {"email", email}, {"token", code}}},
                  kWrongCode);
}

// Supabase returns no state. PKCE ties the code to the browser that holds the verifier.
std::string SupabaseSignIn::socialAddress(const std::string& social,
                                          const RedirectSignIn& redirect) const {
  Fields query{{"provider", social},
               {"redirect_to", callbackAddress(site_)},
               {"code_challenge", redirect.challenge()},
               {"code_challenge_method", "s256"}};
  // Supabase does not ask for these itself, and cannot finish the sign-in without them.
  if (social == "azure") query.emplace_back("scopes", "email");
  if (social == "keycloak") query.emplace_back("scopes", "openid");
  return withParameters(site_.provider().issuer + "/authorize", query);
}

Result<SignInOutcome> SupabaseSignIn::withCallback(const RedirectSignIn& redirect,
                                                   const Fields& query) {
  const std::string code = fieldValue(query, "code");
  if (code.empty()) return fail(Code::AuthInvalid, "That provider did not sign you in.");
  const Json proof{{"auth_code", code}, {"code_verifier", redirect.verifier}};
  return signInBy({"POST", "/token?grant_type=pkce", proof},
                  "That sign-in has expired, or was begun in another browser.");
}

Result<SignInOutcome> SupabaseSignIn::withSecondFactor(std::string_view pending,
                                                       const std::string& code) {
  const auto fields =
      parseJson(unsealText(context_.sealing_key, pending, kSecondFactorPurpose).value_or(""));
  if (!fields || member(*fields, "expires") <= unixMillis(context_.clock.now())) {
    return fail(Code::AuthMissing, "That took too long. Sign in again.");
  }
  const std::string factor = "/factors/" + textMember(*fields, "factor");
  const std::string bearer = textMember(*fields, "token");
  RETURN_IF_ERROR(countAttempt(factor));
  ASSIGN_OR_RETURN(const Json challenge,
                   post({"POST", factor + "/challenge", {}, bearer}, kWrongCode));
  const Json answer{{"challenge_id", member(challenge, "id")}, {"code", code}};
  return signInBy({"POST", factor + "/verify", answer, bearer}, kWrongCode);
}

Status SupabaseSignIn::signOut(const Session& session) {
  RETURN_IF_ERROR(
      askSupabase(site_.provider(), {"POST", "/logout?scope=local", {}, session.provider_token}));
  return {};
}

}  // namespace postern
