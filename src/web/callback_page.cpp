// The way to an identity provider, and the way back.
#include "identity/federation/oidc.h"
#include "web/render.h"
#include "web/sign_in.h"

namespace postern {
namespace {

// The address of a consent page can be longer than one cookie holds.
constexpr size_t kHandOverCookieBytes = 3'600;
constexpr std::array kHandOverCookies{"-away", "-away2", "-away3"};

// Empty text removes them.
void setHandOverCookies(const PageRequest& visit, std::string_view sealed, Response& response) {
  for (const char* suffix : kHandOverCookies) {
    const std::string_view part = sealed.substr(0, kHandOverCookieBytes);
    sealed.remove_prefix(part.size());
    if (part.empty() && visit.request.cookie(visit.cookieName() + suffix).empty()) continue;
    response.add("Set-Cookie", visit.cookieHeader(suffix, part, kHandOverLifetime));
  }
}

Result<SignInOutcome> redeemCallback(const PageRequest& visit, const HandOver& hand_over) {
  AuthContext& auth = visit.services.auth;
  if (visit.site.provider().isSupabase()) {
    return SupabaseSignIn(auth, visit.site).withCallback(hand_over, visit.query);
  }
  ASSIGN_OR_RETURN(std::string cookie, finishOidcSignIn(auth, hand_over, visit.query, visit.site));
  return SignInOutcome{std::move(cookie)};
}

}  // namespace

Response leaveForProvider(const PageRequest& visit, const HandOver& hand_over,
                          std::string address) {
  Response response = seeOther(std::move(address));
  setHandOverCookies(visit, hand_over.seal(visit.services.auth, visit.site), response);
  return response;
}

Result<Response> callbackPage(const PageRequest& visit) {
  std::string sealed;
  for (const char* suffix : kHandOverCookies) {
    sealed += visit.request.cookie(visit.cookieName() + suffix);
  }
  const auto hand_over = HandOver::unseal(visit.services.auth, sealed, visit.site);
  if (!hand_over) {
    return fail(Code::BadRequest,
                "This sign-in has expired, or was begun in another browser. Start again.");
  }
  ASSIGN_OR_RETURN(Response response,
                   concludeSignIn(visit, redeemCallback(visit, *hand_over), hand_over->return_to));
  setHandOverCookies(visit, "", response);
  return response;
}

}  // namespace postern
