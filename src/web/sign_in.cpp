#include "web/sign_in.h"

#include "base/log.h"
#include "http/url.h"
#include "identity/federation/oidc.h"
#include "web/render.h"

namespace postern {
namespace {

Result<Response> signInByKey(const PageRequest& visit) {
  if (!visit.site.provider().takesAccessKeys()) {
    return visit.signInAgain(401, "This server does not take access keys.");
  }
  ASSIGN_OR_RETURN(
      const SignIn outcome,
      signInWithKey(visit.services.auth, fieldValue(visit.form, "access_key"), visit.request.peer));
  if (!outcome.cookie.empty()) {
    return seeOther(visit.address()).add("Set-Cookie", visit.cookieHeader(outcome.cookie));
  }
  const int64_t wait = outcome.retry_after.count();
  if (wait == 0) {
    return visit.signInAgain(401, "That key is not valid here. Check it, or ask for a new one.");
  }
  return visit
      .signInAgain(429,
                   fmt::format("Too many wrong keys. Try again in {}.", counted(wait, "second")))
      .add("Retry-After", std::to_string(wait));
}

}  // namespace

bool isSignInForm(const Fields& form) {
  return hasField(form, "access_key") || hasField(form, "sign_in") || hasField(form, "provider");
}

Result<Response> signIn(const PageRequest& visit) {
  const IdentityProvider& provider = visit.site.provider();
  if (hasField(visit.form, "access_key") || provider.kind == IdentityProvider::Kind::None) {
    return signInByKey(visit);
  }
  if (provider.isSupabase()) return signInAtSupabase(visit);
  const HandOver hand_over = HandOver::begin(visit.address());
  ASSIGN_OR_RETURN(std::string address,
                   oidcSignInAddress(visit.services.auth, hand_over, visit.site));
  return leaveForProvider(visit, hand_over, std::move(address));
}

Result<Response> concludeSignIn(const PageRequest& visit, const Result<SignInOutcome>& outcome,
                                const std::string& return_to, Json values) {
  if (outcome && outcome->pending.empty()) {
    return seeOther(return_to).add("Set-Cookie", visit.cookieHeader(outcome->cookie));
  }
  if (outcome)
    return visit.signInAgain(200, "", {{"address", return_to}, {"pending", outcome->pending}});
  const Error& error = outcome.error();
  if (error.code == Code::Unavailable) return fail(error);
  if (error.code == Code::AuthMissing) values = {};
  values["address"] = return_to;
  if (error.code != Code::OverLimit) return visit.signInAgain(401, error.message, values);
  return visit.signInAgain(429, error.message, values).add("Retry-After", "60");
}

Result<Response> signOut(const PageRequest& visit) {
  AuthContext& auth = visit.services.auth;
  const Session& session = visit.session.value();
  RETURN_IF_ERROR(
      auth.store.write([&](Transaction& writing) { return endSession(writing, session.cookie); }));
  if (visit.site.provider().isSupabase()) {
    // Its only token went with the session, so a failure here leaves nothing that can be used.
    const Status ended = SupabaseSignIn(auth, visit.site).signOut(session);
    if (!ended && ended.error().code == Code::Unavailable) logFault("signing out", ended.error());
  }
  return seeOther(visit.address()).add("Set-Cookie", visit.cookieHeader(""));
}

}  // namespace postern
