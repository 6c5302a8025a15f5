#include "identity/federation/redirect_sign_in.h"
#include "identity/federation/supabase_api.h"
#include "identity/oauth/redirects.h"
#include "operations/doctor/doctor.h"

namespace postern {
namespace {

constexpr int kMostHopsFromApp = 4;

void checkOAuthServer(const IdentityProvider& provider, Findings& findings) {
  const auto reply =
      askProvider(provider, provider.issuer + "/.well-known/oauth-authorization-server");
  if (reply && reply->status == 200) return checkServerMetadata(reply->json, findings);
  findings.fault("oauth", "The project's OAuth server is off.",
                 "In the dashboard, under Authentication, OAuth Server, turn it on, and allow "
                 "dynamic client registration.");
}

// Checks that the configured sign-in methods are on. Returns whether the publishable key works.
bool checkSignInMethods(const IdentityProvider& provider, Findings& findings) {
  const auto reply = askSupabase(provider, {.path = "/settings"});
  if (!reply || reply->status != 200) {
    findings.fault("api-key",
                   reply ? fmt::format("Supabase answers {} to the publishable key.", reply->status)
                   : reply.error().detail.empty() ? reply.error().message
                                                  : reply.error().detail,
                   R"(Set "publishable_key" to the key under Project Settings, API Keys.)");
    return false;
  }
  Strings off;
  for (const std::string& way : provider.sign_in) {
    const bool is_social = contains(provider.socialProviders(), way);
    if (way.starts_with("custom:")) continue;  // Supabase's settings omit custom providers.
    if (member(member(reply->json, "external"), is_social ? way : "email") != true)
      off.push_back(way);
  }
  if (off.empty()) {
    findings.sound("sign-in", fmt::format("People can use {}.", join(provider.sign_in, ", ")));
  } else {
    findings.fault(
        "sign-in", fmt::format("The project has turned off {}.", join(off, ", ")),
        R"(Turn that on under Authentication, Sign In / Providers, or take it out of "sign_in".)");
  }
  if (member(reply->json, "mailer_autoconfirm") == true) {
    findings.warning("sign-in",
                     "The project does not confirm e-mail addresses, so anyone can take one that "
                     "a rule on {{user.email}} trusts.",
                     "Turn on Confirm email, under Authentication, Sign In / Providers.");
  }
  return true;
}

// Returns where Supabase redirects an invalid link: to `wanted` if that is an allowed redirect URL,
// and otherwise to the Site URL. Its public API shows these two settings in no other way.
std::string landingOfBadLink(const IdentityProvider& provider, const std::string& wanted) {
  Fields query{{"type", "magiclink"}, {"token", "postern-doctor"}};
  if (!wanted.empty()) query.emplace_back("redirect_to", wanted);
  const auto reply = askSupabase(provider, {.path = withParameters("/verify", query)});
  const std::string location = reply ? reply->header("location") : "";
  return location.substr(0, location.find_first_of("?#"));
}

// Follows the app's redirects as a browser would. Returns what stops them short of the consent
// page, or empty text if they arrive.
std::string obstacleFromApp(const Settings& settings, std::string address) {
  const std::string own = settings.url + "/oauth/consent";
  for (int hop = 0; hop < kMostHopsFromApp; ++hop) {
    const std::string place = address.substr(0, address.find('?'));
    const bool has_arrived =
        settings.url.empty() ? address.ends_with("/oauth/consent?request=doctor") : place == own;
    if (has_arrived) return address.ends_with("=doctor") ? "" : "the query is lost on the way.";
    const auto reply = askProvider(settings.auth.provider, address);
    if (!reply) return "that fails. " + reply.error().detail;
    const std::string next = reply->header("location");
    if (next.empty()) return fmt::format("{} answers {} itself.", place, reply->status);
    address = next.starts_with('/') ? parseUrl(address).value().origin() : "";
    address += next;
  }
  return "its redirects do not lead to Postern.";
}

void checkSiteUrl(const Settings& settings, Findings& findings) {
  const IdentityProvider& provider = settings.auth.provider;
  std::string site = landingOfBadLink(provider, "");
  const std::string fix = fmt::format(
      "Under Authentication, URL Configuration, set the Site URL to your app, and have the app "
      "redirect {} to {}/oauth/consent with its query. Or set the Site URL to Postern's address.",
      provider.authorization_path, settings.url.empty() ? "ADDRESS" : settings.url);
  if (site.empty()) return findings.warning("site-url", "Supabase did not show its Site URL.", fix);
  if (site.ends_with('/')) site.pop_back();
  const std::string entry = site + provider.authorization_path;
  const std::string obstacle = obstacleFromApp(settings, entry + "?authorization_id=doctor");
  if (obstacle.empty()) {
    return findings.sound("site-url", fmt::format("{} leads to the consent page.", entry));
  }
  findings.fault("site-url",
                 fmt::format("The Site URL is {}, so Supabase sends people to {}, and {}", site,
                             entry, obstacle),
                 fix);
}

void checkCallbackIsAllowed(const Settings& settings, Findings& findings) {
  const IdentityProvider& provider = settings.auth.provider;
  if (provider.socialProviders().empty()) return;
  if (settings.url.empty()) {
    return findings.warning("redirect",
                            "Postern's address is unknown, so its callback is unchecked.",
                            R"(Put "url" in the config.)");
  }
  const std::string callback = settings.url + std::string(kCallbackPath);
  if (landingOfBadLink(provider, callback) == callback) {
    return findings.sound("redirect", fmt::format("Supabase may return people to {}.", callback));
  }
  findings.fault(
      "redirect", "After a social sign-in, Supabase would not return people to Postern.",
      fmt::format("Under Authentication, URL Configuration, add {} to the Redirect URLs.",
                  callback));
}

}  // namespace

void checkSupabase(const Settings& settings, Findings& findings) {
  checkOAuthServer(settings.auth.provider, findings);
  if (!checkSignInMethods(settings.auth.provider, findings)) return;
  checkSiteUrl(settings, findings);
  checkCallbackIsAllowed(settings, findings);
}

}  // namespace postern
