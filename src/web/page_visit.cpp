#include "web/page_visit.h"

#include "base/crypto.h"
#include "http/url.h"
#include "web/render.h"

namespace postern {

std::string PageVisit::address() const {
  return request.query.empty() ? request.path : request.path + "?" + request.query;
}

std::string PageVisit::formToken() const {
  return session ? base64Url(hmacSha256(session->cookie, "form")) : "";
}

// Browsers share cookies between a host's ports, so the port keeps two local servers apart.
std::string PageVisit::cookieName() const {
  const Url url = parseUrl(site.origin).value();
  return fmt::format("{}postern{}", url.scheme == "https" ? "__Host-" : "", url.port);
}

std::string PageVisit::cookieHeader(std::string_view session_cookie) const {
  const std::chrono::seconds age =
      session_cookie.empty() ? std::chrono::hours(0) : kSessionLifetime;
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookieName(),
                     session_cookie, age.count(),
                     site.origin.starts_with("https") ? "; Secure" : "");
}

Response PageVisit::page(int status, std::string_view name, Json values) const {
  values["site_name"] = site.settings.name;
  values["address"] = address();
  values["form_token"] = formToken();
  values["on_try"] = request.path == "/";
  values["on_connect"] = request.path == "/connect";
  values["on_consent"] = request.path.starts_with("/oauth/");
  if (session) {
    const User& user = *session->caller.user;
    values["person"] = {{"name", user.name},
                        {"tenant", user.tenant == kDefaultTenant ? "" : user.tenant}};
  }
  return renderPage(status, name, values);
}

Response PageVisit::message(int status, std::string_view title, std::string_view text) const {
  return page(status, "message", {{"title", title}, {"text", text}});
}

}  // namespace postern
