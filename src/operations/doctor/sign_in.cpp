#include "config/config.h"
#include "http/url.h"
#include "identity/federation/provider_api.h"
#include "identity/federation/redirect_sign_in.h"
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
