#include "web/page_request.h"

#include <cctype>

#include "base/crypto.h"
#include "http/url.h"
#include "web/render.h"

namespace postern {
namespace {

std::string socialLabel(std::string name) {
  static const std::map<std::string, std::string> spelled{
      {"azure", "Microsoft"},        {"github", "GitHub"},    {"gitlab", "GitLab"},
      {"linkedin_oidc", "LinkedIn"}, {"slack_oidc", "Slack"}, {"workos", "WorkOS"}};
  if (spelled.contains(name)) return spelled.at(name);
  name.erase(0, name.find(':') + 1);
  if (!name.empty()) name[0] = char(std::toupper(name[0]));
  return name;
}

// Returns the ways to sign in, as sign_in_form.html needs them.
Json waysIn(const IdentityProvider& provider) {
  Json ways{{"access_key", provider.takesAccessKeys()}, {"providers", Json::array()}};
  if (provider.isSupabase()) {
    ways["password"] = contains(provider.sign_in, "password");
    ways["email_code"] = contains(provider.sign_in, "email_code");
    ways["by_email"] = ways["password"] == true || ways["email_code"] == true;
    for (const std::string& name : provider.socialProviders()) {
      ways["providers"].push_back({{"id", name}, {"label", socialLabel(name)}});
    }
  } else if (provider.kind != IdentityProvider::Kind::None) {
    ways["providers"].push_back({{"id", "oidc"}, {"label", provider.name}});
  }
  return ways;
}

}  // namespace

std::string PageRequest::address() const {
  return request.query.empty() ? request.path : request.path + "?" + request.query;
}

std::string PageRequest::formToken() const {
  return session ? base64Url(hmacSha256(session->cookie, "form")) : "";
}

// Browsers share cookies between a host's ports, so the port keeps two local servers apart.
std::string PageRequest::cookieName() const {
  const Url url = parseUrl(site.origin).value();
  return fmt::format("{}postern{}", url.scheme == "https" ? "__Host-" : "", url.port);
}

std::string PageRequest::cookieHeader(std::string_view session_cookie) const {
  return cookieHeader("", session_cookie, kSessionLifetime);
}

std::string PageRequest::cookieHeader(std::string_view suffix, std::string_view value,
                                      std::chrono::seconds age) const {
  return fmt::format("{}{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookieName(), suffix,
                     value, value.empty() ? 0 : age.count(),
                     site.origin.starts_with("https") ? "; Secure" : "");
}

// Browsers name the origin of every POST, so this check also guards sign-in, which has no session
// yet. A server with a public address can still be used on loopback by its operator.
Status PageRequest::readForm() {
  const std::string_view origin = request.header("Origin");
  const auto url = parseUrl(origin);
  const bool is_local = url && url->isLoopback() && url->authority() == request.header("Host");
  if (!origin.empty() && origin != site.origin && !is_local) {
    return fail(Code::NotAllowed, "This form was sent from another site. Use {} itself.",
                site.origin);
  }
  auto fields = parseForm(request.body);
  if (!fields) return fail(Code::BadRequest, "The form is malformed.");
  form = std::move(*fields);
  return {};
}

Status PageRequest::recordRefusal(std::string event, const Caller* caller, Code code) const {
  const std::string origin =
      fmt::format("{} {} {}", event, codeName(code), caller == nullptr ? "" : caller->subject);
  AuditRecord record{
      .event = std::move(event), .auth = std::string(codeName(code)), .surface = site.surface};
  if (caller != nullptr) record.setCaller(*caller);
  record.setRefusal(code);
  return blockOn(services.trail.writeRefusal(std::move(record), origin));
}

Response PageRequest::render(int status, std::string_view name, Json values) const {
  values.update(layout);
  values["site_name"] = site.settings.name;
  if (!values.contains("address")) values["address"] = address();
  values["ways"] = waysIn(site.provider());
  values["form_token"] = formToken();
  values["on_try"] = request.path == "/";
  values["on_connect"] = request.path == "/connect";
  values["on_approvals"] = request.path == "/approvals";
  values["has_desk"] = site.writable;
  values["on_consent"] = request.path.starts_with("/oauth/");
  if (session) {
    const User& user = *session->caller.user;
    values["person"] = {{"name", user.name},
                        {"tenant", user.tenant == kDefaultTenant ? "" : user.tenant}};
  }
  return renderPage(status, name, values);
}

Response PageRequest::message(int status, std::string_view title, std::string_view text) const {
  return render(status, "message", {{"title", title}, {"text", text}});
}

Response PageRequest::signInAgain(int status, std::string_view problem, Json values) const {
  values["title"] = "Sign in";
  values["problem"] = problem;
  return render(status, "sign_in", std::move(values));
}

Json PageRequest::toolValues(bool writes) const {
  Json tools = Json::array();
  const auto toolbox = services.tools.toolsFor(publication, session.value().caller, writes);
  for (const Tool& tool : toolbox->tools()) {
    tools.push_back({{"name", tool.name}, {"label", tool.title}});
  }
  return tools;
}

}  // namespace postern
