// The doctor's checks of how people sign in: at any provider, and at Supabase.
#include "config/config.h"
#include "http/url.h"
#include "identity/federation/provider_api.h"
#include "identity/federation/redirect_sign_in.h"
#include "identity/federation/supabase.h"
#include "identity/oauth/redirects.h"
#include "operations/doctor/doctor.h"

namespace postern {
namespace {

void checkProviderKeys(const IdentityProvider& provider, const Json& metadata, Findings& findings) {
  const auto reply = fetchProviderKeys(provider, metadata);
  if (!reply) {
    return findings.fault("keys", reply.error().detail, "Have the issuer publish its JWK set.");
  }
  const Json& keys = member(reply->json, "keys");
  const int64_t usable = std::count_if(keys.begin(), keys.end(), [](const Json& key) {
    return JsonWebKey::fromPublic(key) && textMember(key, "use") != "enc" &&
           (!key.contains("alg") || contains(signatureAlgorithms(), textMember(key, "alg")));
  });
  if (usable > 0) {
    findings.sound("keys", fmt::format("The issuer publishes {}.", counted(usable, "signing key")));
  } else if (provider.isSupabase()) {
    findings.fault("keys",
                   "The project publishes no key: it signs with a shared secret (HS256), which "
                   "Postern does not accept.",
                   "In the dashboard, under Project Settings, JWT Keys, migrate the JWT secret "
                   "and rotate to an ES256 or RS256 key.");
  } else {
    findings.fault("keys",
                   "The issuer publishes no key that Postern can use. A shared secret (HS256) is "
                   "not accepted.",
                   fmt::format("Have it sign with one of {}.", join(signatureAlgorithms(), ", ")));
  }
}

void checkPagesClient(const Settings& settings, Findings& findings) {
  const IdentityProvider& provider = settings.auth.provider;
  if (const auto secret = expandEnvironment(provider.client_secret); !secret) {
    return findings.fault("pages", secret.error().message,
                          "Set it wherever \"postern serve\" runs.");
  }
  findings.sound("pages",
                 fmt::format("People sign in through client {}. It must allow the "
                             "redirect URI {}{}.",
                             inQuotes(provider.client_id),
                             settings.url.empty() ? "ADDRESS" : settings.url, kCallbackPath));
}

void checkOutsideIssuer(const Json& metadata, Findings& findings) {
  checkServerMetadata(metadata, findings);
  if (member(metadata, "subject_types_supported") == Json::array({"pairwise"})) {
    findings.warning("issuer",
                     "It may give each client another sub for one person, who then cannot see "
                     "their connections at /connect.",
                     "Have it put one sub for each person in access tokens for this server.");
  }
}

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

// Checks a Supabase project's dashboard settings, as far as its public API shows them. It signs
// nobody in, and registers nothing.
void checkSupabase(const Settings& settings, Findings& findings) {
  checkOAuthServer(settings.auth.provider, findings);
  if (!checkSignInMethods(settings.auth.provider, findings)) return;
  checkSiteUrl(settings, findings);
  checkCallbackIsAllowed(settings, findings);
}

}  // namespace

void checkServerMetadata(const Json& metadata, Findings& findings) {
  for (const char* endpoint : {"authorization_endpoint", "token_endpoint"}) {
    if (parseUrl(textMember(metadata, endpoint)).value_or(Url()).isProtected()) continue;
    findings.fault("oauth", fmt::format("The metadata has no {} on HTTPS.", endpoint),
                   "Set the authorization server's public URL.");
  }
  if (contains(member(metadata, "code_challenge_methods_supported"), "S256")) {
    findings.sound("pkce", "S256 is offered.");
  } else {
    findings.fault("pkce", "The metadata does not offer PKCE with S256, so MCP clients stop here.",
                   "Turn on PKCE at the authorization server, so that its "
                   "code_challenge_methods_supported lists S256.");
  }
  Strings ways;
  if (metadata.contains("registration_endpoint")) ways.emplace_back("dynamic registration");
  if (member(metadata, "client_id_metadata_document_supported") == true) {
    ways.emplace_back("client metadata documents");
  }
  if (!ways.empty()) {
    findings.sound("clients", fmt::format("They can use {}.", join(ways, " or ")));
  } else {
    findings.warning("clients",
                     "Neither dynamic registration nor client metadata documents are offered, so "
                     "only clients that were registered by hand can connect.",
                     "Turn on dynamic client registration at the authorization server.");
  }
}

void checkSignIn(const Path& folder, Findings& findings) {
  const auto config = readConfig(folder);
  if (!config) return;
  const IdentityProvider& provider = config->settings.auth.provider;
  if (provider.kind == IdentityProvider::Kind::None) {
    return findings.sound("sign-in", "People sign in with access keys.");
  }
  const auto metadata = fetchProviderMetadata(provider);
  if (!metadata) {
    return findings.fault(
        "issuer", metadata.error().detail,
        provider.isSupabase()
            ? R"(Set "url" to the project's URL, and check that the project is not paused.)"
            : R"(Set "url" to exactly the issuer's "iss", and let this machine reach it. A )"
              R"(private certificate authority goes in "ca_file".)");
  }
  findings.sound("issuer", fmt::format("{} answers, and its metadata names it.", provider.issuer));
  checkProviderKeys(provider, *metadata, findings);
  if (provider.isSupabase()) return checkSupabase(config->settings, findings);
  if (provider.issuesTokens()) checkOutsideIssuer(*metadata, findings);
  checkPagesClient(config->settings, findings);
}

}  // namespace postern
