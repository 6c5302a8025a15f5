// Signs people in and out: by access key, at Supabase, or by way of an identity provider's pages.
#include "base/log.h"
#include "http/url.h"
#include "identity/federation/redirect_sign_in.h"
#include "identity/federation/supabase.h"
#include "web/page_request.h"
#include "web/render.h"

namespace postern {
namespace {

// The address of a consent page can be longer than one cookie holds.
constexpr size_t kHandOverCookieBytes = 3'600;
constexpr std::array kHandOverCookies{"-away", "-away2", "-away3"};

// Stores the sealed text across the cookies. Empty text removes them.
void setHandOverCookies(const PageRequest& page, std::string_view sealed, Response& response) {
  for (const char* suffix : kHandOverCookies) {
    const std::string_view part = sealed.substr(0, kHandOverCookieBytes);
    sealed.remove_prefix(part.size());
    if (part.empty() && page.request.cookie(page.cookieName() + suffix).empty()) continue;
    response.add("Set-Cookie", page.cookieHeader(suffix, part, kRedirectSignInLifetime));
  }
}

// Sends the browser to the provider at `address`, with cookies that remember `hand_over`.
Response leaveForProvider(const PageRequest& page, const RedirectSignIn& hand_over,
                          std::string address) {
  Response response = seeOther(std::move(address));
  setHandOverCookies(page, hand_over.seal(page.services.auth, page.site), response);
  return response;
}

Result<SignInOutcome> redeemCallback(const PageRequest& page, const RedirectSignIn& hand_over) {
  AuthContext& auth = page.services.auth;
  if (page.site.provider().isSupabase()) {
    return SupabaseSignIn(auth, page.site).withCallback(hand_over, page.query);
  }
  ASSIGN_OR_RETURN(std::string cookie, finishOidcSignIn(auth, hand_over, page.query, page.site));
  return SignInOutcome{std::move(cookie)};
}

// Finishes a sign-in: it redirects to `return_to` with the session's cookie, or asks for a second
// factor, or shows the refusal on the sign-in page with `values`.
Result<Response> concludeSignIn(const PageRequest& page, const Result<SignInOutcome>& outcome,
                                const std::string& return_to, Json values = {}) {
  if (outcome && outcome->pending.empty()) {
    return seeOther(return_to).add("Set-Cookie", page.cookieHeader(outcome->cookie));
  }
  if (outcome)
    return page.signInAgain(200, "", {{"address", return_to}, {"pending", outcome->pending}});
  const Error& error = outcome.error();
  if (error.code == Code::Unavailable) return fail(error);
  if (error.code == Code::AuthMissing) values = {};
  values["address"] = return_to;
  if (error.code != Code::OverLimit) return page.signInAgain(401, error.message, values);
  return page.signInAgain(429, error.message, values).add("Retry-After", "60");
}

Result<Response> signInByKey(const PageRequest& page) {
  if (!page.site.provider().takesAccessKeys()) {
    return page.signInAgain(401, "This server does not take access keys.");
  }
  ASSIGN_OR_RETURN(
      const SignIn outcome,
      signInWithKey(page.services.auth, fieldValue(page.form, "access_key"), page.request.peer));
  if (!outcome.cookie.empty()) {
    return seeOther(page.address()).add("Set-Cookie", page.cookieHeader(outcome.cookie));
  }
  const int64_t wait = outcome.retry_after.count();
  if (wait == 0) {
    return page.signInAgain(401, "That key is not valid here. Check it, or ask for a new one.");
  }
  return page
      .signInAgain(429,
                   fmt::format("Too many wrong keys. Try again in {}.", counted(wait, "second")))
      .add("Retry-After", std::to_string(wait));
}

Result<Response> signInAtSupabase(const PageRequest& page) {
  const IdentityProvider& provider = page.site.provider();
  SupabaseSignIn supabase(page.services.auth, page.site);
  const auto typed = [&](std::string_view name) {
    return repairUtf8(trim(fieldValue(page.form, name)));
  };
  const std::string step = typed("sign_in");
  const std::string email = typed("email");
  const std::string here = page.address();

  if (contains(provider.socialProviders(), typed("provider"))) {
    const RedirectSignIn hand_over = RedirectSignIn::begin(here);
    return leaveForProvider(page, hand_over, supabase.socialAddress(typed("provider"), hand_over));
  }
  if (step == "password" && contains(provider.sign_in, "password")) {
    return concludeSignIn(page, supabase.withPassword(email, fieldValue(page.form, "password")),
                          here, {{"email", email}});
  }
  if (step == "send_code" && contains(provider.sign_in, "email_code")) {
    const Status sent = supabase.sendCode(email);
    if (sent) return page.signInAgain(200, "", {{"code_sent_to", email}});
    return concludeSignIn(page, fail(sent.error()), here, {{"email", email}});
  }
  if (step == "code" && contains(provider.sign_in, "email_code")) {
    return concludeSignIn(page, supabase.withCode(email, typed("code")), here,
                          {{"code_sent_to", email}});
  }
  if (step == "second_factor") {
    return concludeSignIn(page, supabase.withSecondFactor(typed("pending"), typed("code")), here,
                          {{"pending", typed("pending")}});
  }
  return page.signInAgain(400, "This server does not offer that way to sign in.");
}

}  // namespace

Result<Response> callbackPage(const PageRequest& page) {
  std::string sealed;
  for (const char* suffix : kHandOverCookies) {
    sealed += page.request.cookie(page.cookieName() + suffix);
  }
  const auto hand_over = RedirectSignIn::unseal(page.services.auth, sealed, page.site);
  if (!hand_over) {
    return fail(Code::BadRequest,
                "This sign-in has expired, or was begun in another browser. Start again.");
  }
  ASSIGN_OR_RETURN(Response response,
                   concludeSignIn(page, redeemCallback(page, *hand_over), hand_over->return_to));
  setHandOverCookies(page, "", response);
  return response;
}

bool isSignInForm(const Fields& form) {
  return hasField(form, "access_key") || hasField(form, "sign_in") || hasField(form, "provider");
}

Result<Response> signIn(const PageRequest& page) {
  const IdentityProvider& provider = page.site.provider();
  if (hasField(page.form, "access_key") || provider.kind == IdentityProvider::Kind::None) {
    return signInByKey(page);
  }
  if (provider.isSupabase()) return signInAtSupabase(page);
  const RedirectSignIn hand_over = RedirectSignIn::begin(page.address());
  ASSIGN_OR_RETURN(std::string address,
                   oidcSignInAddress(page.services.auth, hand_over, page.site));
  return leaveForProvider(page, hand_over, std::move(address));
}

Result<Response> signOut(const PageRequest& page) {
  AuthContext& auth = page.services.auth;
  const Session& session = page.session.value();
  RETURN_IF_ERROR(
      auth.store.write([&](Transaction& writing) { return endSession(writing, session.cookie); }));
  if (page.site.provider().isSupabase()) {
    // The only copy of the token was deleted with the session, so a failure here leaves nothing
    // usable.
    const Status ended = SupabaseSignIn(auth, page.site).signOut(session);
    if (!ended && ended.error().code == Code::Unavailable) logFault("signing out", ended.error());
  }
  return seeOther(page.address()).add("Set-Cookie", page.cookieHeader(""));
}

}  // namespace postern
