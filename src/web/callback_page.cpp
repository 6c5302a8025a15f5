// Sends a browser to an identity provider, and receives it back.
#include "identity/federation/oidc.h"
#include "web/render.h"
#include "web/sign_in.h"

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

Result<SignInOutcome> redeemCallback(const PageRequest& page, const RedirectSignIn& hand_over) {
  AuthContext& auth = page.services.auth;
  if (page.site.provider().isSupabase()) {
    return SupabaseSignIn(auth, page.site).withCallback(hand_over, page.query);
  }
  ASSIGN_OR_RETURN(std::string cookie, finishOidcSignIn(auth, hand_over, page.query, page.site));
  return SignInOutcome{std::move(cookie)};
}

}  // namespace

Response leaveForProvider(const PageRequest& page, const RedirectSignIn& hand_over,
                          std::string address) {
  Response response = seeOther(std::move(address));
  setHandOverCookies(page, hand_over.seal(page.services.auth, page.site), response);
  return response;
}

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

}  // namespace postern
