#include "web/pages.h"

#include "auth/protocol.h"
#include "base/crypto.h"
#include "base/log.h"
#include "http/url.h"
#include "web/render.h"

namespace postern {
namespace {

using PageHandler = Result<Response> (*)(const PageVisit&);

PageHandler handlerAt(std::string_view path) {
  if (path == "/") return tryPage;
  if (path == "/connect") return connectPage;
  if (path == "/oauth/authorize") return authorizePage;
  if (path == "/oauth/consent") return consentPage;
  return nullptr;
}

Result<std::optional<Session>> sessionOf(const PageVisit& visit) {
  const std::string cookie = visit.request.cookie(visit.cookieName());
  if (cookie.empty()) return std::nullopt;
  AuthContext& auth = visit.services.auth;
  return auth.store.read(
      [&](Transaction& reading) { return findSession(reading, cookie, auth.clock.now()); });
}

// Browsers name the origin of every POST. That also guards sign-in, which has no session yet.
// A server with a public address can still be used on loopback, by its operator.
bool comesFromElsewhere(const PageVisit& visit) {
  const std::string_view origin = visit.request.header("Origin");
  if (origin.empty() || origin == visit.site.origin) return false;
  const auto url = parseUrl(origin);
  return !url || !url->isLoopback() || url->authority() != visit.request.header("Host");
}

Result<Response> acceptForm(PageVisit& visit, PageHandler handler) {
  if (comesFromElsewhere(visit)) {
    return fail(Code::NotAllowed, "This form was sent from another site. Use {} itself.",
                visit.site.origin);
  }
  auto form = parseForm(visit.request.body);
  if (!form) return fail(Code::BadRequest, "The form is malformed.");
  visit.form = std::move(*form);
  if (hasField(visit.form, "access_key")) return signIn(visit);
  if (!visit.session) {
    return visit.page(401, "sign_in",
                      {{"title", "Sign in"}, {"problem", "You are signed out. Sign in again."}});
  }
  if (!constantTimeEquals(fieldValue(visit.form, "form_token"), visit.formToken())) {
    return fail(Code::NotAllowed, "This form is out of date. Go back, reload the page and retry.");
  }
  return hasField(visit.form, "sign_out") ? signOut(visit) : handler(visit);
}

Result<Response> answerVisit(PageVisit& visit) {
  ASSIGN_OR_RETURN(visit.session, sessionOf(visit));
  const PageHandler handler = handlerAt(visit.request.path);
  if (handler == nullptr) {
    return visit.message(404, "Nothing is here",
                         fmt::format("If you are connecting an assistant, its address is {}.",
                                     visit.site.audience()));
  }
  if (visit.request.method == "GET") return handler(visit);
  if (visit.isPost() && handler != authorizePage) return acceptForm(visit, handler);
  return visit.message(405, "That did not work", "This address is for opening in a browser.")
      .add("Allow", handler == authorizePage ? "GET" : "GET, POST");
}

Response refusalPage(const PageVisit& visit, const Error& error) {
  if (error.code == kBusy || error.code == Code::Unavailable || error.code == Code::Timeout ||
      error.code == Code::Tampered || error.code == Code::NotRecorded) {
    if (error.code != kBusy) logFault("serving a page", error);
    return visit.message(503, "Not available", "The server cannot answer now. Try again shortly.")
        .add("Retry-After", "5");
  }
  return visit.message(error.code == Code::NotAllowed ? 403 : 400, "That did not work",
                       error.message);
}

}  // namespace

Response servePage(const PageServices& services, const Request& request, const Site& site,
                   const PublicationPtr& publication) {
  if (auto file = staticAsset(request.path)) return std::move(*file);
  PageVisit visit{services, request, site, publication,
                  parseForm(request.query).value_or(Fields())};
  auto response = answerVisit(visit);
  return response ? std::move(*response) : refusalPage(visit, response.error());
}

}  // namespace postern
