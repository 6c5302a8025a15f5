#include "identity/oauth/authority.h"
#include "identity/oauth/clients.h"

namespace postern {
namespace {

constexpr std::string_view kResourceMetadataPath = "/.well-known/oauth-protected-resource";
constexpr const char* kKeySetPath = "/.well-known/jwks.json";
// The application's handlers fetch their keys here, even if an outside issuer issues the tokens.
constexpr const char* kHandlerKeysPath = "/.well-known/postern-keys.json";

// Returns the protected resource metadata (RFC 9728 section 2).
Json resourceMetadata(const Site& site, const std::string& resource) {
  const IdentityProvider& provider = site.provider();
  return {
      {"resource", resource},
      {"resource_name", site.settings.name},
      {"authorization_servers", Strings{provider.issuesTokens() ? provider.issuer : site.origin}},
      {"scopes_supported", split(site.advertisedScopes(), ' ')},
      {"bearer_methods_supported", Strings{"header"}}};
}

// Returns the authorization server metadata (RFC 8414 section 2).
Json serverMetadata(const Site& site) {
  Strings grants{"authorization_code", "refresh_token"};
  if (site.settings.auth.client_credentials) grants.emplace_back("client_credentials");
  Json metadata{{"issuer", site.origin},
                {"authorization_endpoint", site.origin + "/oauth/authorize"},
                {"token_endpoint", site.origin + "/oauth/token"},
                {"registration_endpoint", site.origin + "/oauth/register"},
                {"revocation_endpoint", site.origin + "/oauth/revoke"},
                {"jwks_uri", site.origin + kKeySetPath},
                {"service_documentation", site.origin + "/connect"},
                {"scopes_supported", split(site.allScopes(), ' ')},
                {"response_types_supported", Strings{"code"}},
                {"response_modes_supported", Strings{"query"}},
                {"grant_types_supported", grants},
                {"code_challenge_methods_supported", Strings{"S256"}},
                {"client_id_metadata_document_supported", site.settings.auth.client_documents}};
  for (const std::string endpoint : {"token", "revocation"}) {
    metadata[endpoint + "_endpoint_auth_methods_supported"] = clientAuthMethods();
    metadata[endpoint + "_endpoint_auth_signing_alg_values_supported"] = signatureAlgorithms();
  }
  if (site.settings.auth.advertise_iss) {
    metadata["authorization_response_iss_parameter_supported"] = true;
  }
  return metadata;
}

}  // namespace

Result<std::optional<Json>> discoveryDocument(const AuthContext& context, std::string_view path,
                                              const Site& site) {
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path.starts_with(kResourceMetadataPath)) {
    const std::string_view rest = path.substr(kResourceMetadataPath.size());
    if (rest.empty() || rest == site.settings.mcp_path) {
      return std::make_optional(resourceMetadata(site, site.audience()));
    }
    if (rest == "/sse") return std::make_optional(resourceMetadata(site, site.origin + "/sse"));
  }
  if (site.provider().issuesTokens() && path != kHandlerKeysPath) return std::optional<Json>();
  // Some clients look only at the OpenID path. The metadata offers no openid scope, so none of them
  // expects an ID token.
  if (path == "/.well-known/oauth-authorization-server" ||
      path == "/.well-known/openid-configuration") {
    return std::make_optional(serverMetadata(site));
  }
  if (path != kKeySetPath && path != kHandlerKeysPath) return std::optional<Json>();
  const RotatingKey& asked = path == kKeySetPath ? context.signing_key : context.handler_key;
  ASSIGN_OR_RETURN(const JsonWebKey signing_key, asked.current());
  Json key = signing_key.publicJwk();
  key["use"] = "sig";
  key["alg"] = "RS256";
  return std::make_optional(Json{{"keys", Json::array({key})}});
}

}  // namespace postern
