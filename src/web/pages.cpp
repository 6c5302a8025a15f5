#include "web/pages.h"

#include "base/crypto.h"
#include "base/log.h"
#include "http/url.h"
#include "identity/federation/provider_api.h"
#include "identity/federation/redirect_sign_in.h"
#include "identity/federation/supabase.h"
#include "identity/oauth/protocol.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kLongestProviderForm = 16'384;

using PageHandler = Result<Response> (*)(const PageRequest&);

PageHandler handlerAt(std::string_view path, const IdentityProvider& provider) {
  if (path == "/") return tryPage;
  if (path == "/connect") return connectPage;
  if (path == "/approvals") return approvalsPage;
  if (path == "/changes") return changesPage;
  if (path == kCallbackPath && provider.kind != IdentityProvider::Kind::None) return callbackPage;
  if (path == "/oauth/consent" && provider.isSupabase()) return supabaseConsentPage;
  if (provider.issuesTokens()) return nullptr;
  if (path == "/oauth/authorize") return authorizePage;
  if (path == "/oauth/consent") return consentPage;
  return nullptr;
}

Result<Response> acceptForm(PageRequest& page, PageHandler handler) {
  RETURN_IF_ERROR(page.readForm());
  if (isSignInForm(page.form)) return signIn(page);
  if (!page.session) return page.signInAgain(401, "You are signed out. Sign in again.");
  if (!constantTimeEquals(fieldValue(page.form, "form_token"), page.formToken())) {
    return fail(Code::NotAllowed, "This form is out of date. Go back, reload the page and retry.");
  }
  return hasField(page.form, "sign_out") ? signOut(page) : handler(page);
}

Result<Response> endRefusedSession(PageRequest& page, const Error& why) {
  const Session session = std::exchange(page.session, {}).value();
  RETURN_IF_ERROR(page.recordRefusal("sign-in", &session.caller, why.code));
  RETURN_IF_ERROR(page.services.auth.store.write(
      [&](Transaction& writing) { return endSession(writing, session.cookie); }));
  return page.signInAgain(403, why.message).add("Set-Cookie", page.cookieHeader(""));
}

Result<Response> routePage(PageRequest& page) {
  Admission& admission = page.services.admission;
  ASSIGN_OR_RETURN(page.session,
                   admission.findSession(page.site, page.request.cookie(page.cookieName())));
  if (page.session) {
    const Status on = admission.checkPerson(page.session->caller);
    if (!on) return endRefusedSession(page, on.error());
    ASSIGN_OR_RETURN(const auto reach, page.services.auth.store.read([&](Transaction& reading) {
      return adminReach(reading, page.site.settings, page.session->caller);
    }));
    page.layout["is_admin"] = reach.has_value();
  }
  const std::string& path = page.request.path;
  if (path == "/admin" || path.starts_with("/admin/")) return serveAdmin(page);
  if (path == "/invite") return invitationPage(page);
  const PageHandler handler = handlerAt(page.request.path, page.site.provider());
  if (handler == nullptr) {
    return page.message(404, "Nothing is here",
                        fmt::format("If you are connecting an assistant, its address is {}.",
                                    page.site.audience()));
  }
  if (page.request.method == "GET") return handler(page);
  const bool takes_forms = handler != authorizePage && handler != callbackPage;
  if (page.isPost() && takes_forms) return acceptForm(page, handler);
  return page.message(405, "That did not work", "This address is for opening in a browser.")
      .add("Allow", takes_forms ? "GET, POST" : "GET");
}

Response refusalPage(PageRequest& page, const Error& error) {
  if (error.code == Code::AuthMissing) {  // The provider has ended the session.
    page.session.reset();
    return page.signInAgain(401, error.message).add("Set-Cookie", page.cookieHeader(""));
  }
  if (error.code == kBusy || error.code == Code::Unavailable || error.code == Code::Timeout ||
      error.code == Code::Tampered || error.code == Code::NotRecorded) {
    if (error.code != kBusy) logFault("serving a page", error);
    const std::string_view text = error.message == kProviderDown
                                      ? kProviderDown
                                      : "The server cannot answer now. Try again shortly.";
    return page.message(503, "Not available", text).add("Retry-After", "5");
  }
  const bool is_forbidden = error.code == Code::NotAllowed || error.code == Code::Disabled;
  return page.message(is_forbidden ? 403 : 400, "That did not work", error.message);
}

}  // namespace

Response servePage(const PageServices& services, const Request& request,
                   const SnapshotPtr& snapshot) {
  if (auto file = staticAsset(request.path)) return std::move(*file);
  PageRequest page{services, request, snapshot->siteFor(request.header("Host")),
                   snapshot->publication(), parseForm(request.query).value_or(Fields())};
  page.snapshot = snapshot;
  auto response = routePage(page);
  return response ? std::move(*response) : refusalPage(page, response.error());
}

std::optional<Response> arrivalFromApp(const Request& request, const Site& site) {
  if (!site.provider().isSupabase() || request.path != "/oauth/consent") return {};
  const std::string id =
      fieldValue(parseForm(request.query).value_or(Fields()), "authorization_id");
  if (!isAuthorizationId(id)) return {};
  return seeOther(site.origin + "/oauth/consent?request=" + id);
}

bool mayAskProvider(const Request& request, const Site& site) {
  const IdentityProvider& provider = site.provider();
  if (provider.kind == IdentityProvider::Kind::None) return false;
  if (request.path == kCallbackPath) return true;
  if (provider.isSupabase() && request.path == "/oauth/consent") return true;
  // This runs on the event loop, so a long form is not read.
  if (request.body.size() > kLongestProviderForm) return true;
  const Fields form = parseForm(request.body).value_or(Fields());
  return hasField(form, "provider") || hasField(form, "sign_in") ||
         (provider.isSupabase() && (hasField(form, "sign_out") || hasField(form, "disconnect")));
}

}  // namespace postern
