#include "base/crypto.h"
#include "config/config.h"
#include "http/url.h"

namespace postern {
namespace {

constexpr size_t kLargestRootsFile = 16 << 20;

void readRootsFile(const ConfigNode& node, const Path& folder, std::string& path) {
  node.read(path);
  if (path.empty()) return;
  path = std::filesystem::absolute(folder / path).lexically_normal();
  if (const auto roots = readFile(path, kLargestRootsFile); !roots) {
    node.complain(roots.error().message);
  }
}

// Reads a required value that is no secret, so any ${NAME} in it is expanded at publish.
std::string readRequired(const ConfigNode& parent, std::string_view key, std::string_view what) {
  const auto expanded = expandEnvironment(parent[key].text());
  if (!expanded) {
    parent[key].complain(expanded.error().message);
  } else if (expanded->empty()) {
    parent.complain(fmt::format(R"({} needs "{}": {}.)", inQuotes(parent.key()), key, what));
  }
  return expanded.value_or("");
}

void readProviderAddress(const ConfigNode& node, std::string_view what, const Path& folder,
                         IdentityProvider& provider) {
  provider.issuer = readRequired(node, "url", what);
  const auto url = parseUrl(provider.issuer);
  if (url && url->isProtected() && !url->query && !url->has_fragment && !url->has_userinfo) {
    provider.name = url->host;
  } else if (!provider.issuer.empty()) {
    node["url"].complain(R"("url" must be HTTPS, or HTTP on loopback, with no query or user.)");
  }
  readRootsFile(node["ca_file"], folder, provider.ca_file);
}

void readPagesClient(const ConfigNode& node, IdentityProvider& provider) {
  node["name"].read(provider.name);
  provider.client_id =
      readRequired(node, "client_id", "the client with which Postern's pages sign people in");
  node["client_secret"].read(provider.client_secret);
  const std::string& secret = provider.client_secret;
  const bool is_variable =
      isPlaceholder(secret) && isMadeOf(secret.substr(2, secret.size() - 3), "_");
  if (!secret.empty() && !is_variable) {
    node["client_secret"].complain(
        R"(Keep the secret out of the config. Write "${NAME}", and export it as NAME.)");
  }
}

void readClaimName(const ConfigNode& node, std::string& name) {
  if (!node) return;
  node.read(name);
  if (name.empty()) node.complain(R"(Name a claim, such as "app_metadata.team".)");
  // This looks anywhere in the name, since issuers put a namespace such as a URL in front.
  for (const std::string_view editable : {"user_metadata", "unsafe_metadata"}) {
    if (name.find(editable) != std::string::npos) {
      node.complain(fmt::format(
          "People can edit their own {}. Use a claim that only the app sets, as in app_metadata.",
          editable));
    }
  }
}

void readTokenRules(const ConfigNode& node, IdentityProvider& provider) {
  node["approved_only"].read(provider.approved_only);
  const ConfigNode claims = node["claims"];
  ClaimNames& names = provider.claims;
  claims.allowKeys({"id", "email", "tenant", "role", "role_order", "data"});
  readClaimName(claims["id"], names.id);
  readClaimName(claims["email"], names.email);
  readClaimName(claims["tenant"], names.tenant);
  readClaimName(claims["role"], names.role);
  claims["role_order"].read(names.role_order);
  for (const ConfigNode& item : claims["data"].members()) {
    readClaimName(item, names.data[item.key()]);
  }
}

IdentityProvider readOidc(const ConfigNode& node, const Path& folder) {
  IdentityProvider provider{.kind = IdentityProvider::Kind::Oidc};
  node.allowKeys({"url", "name", "ca_file", "client_id", "client_secret", "match", "access_keys"});
  readProviderAddress(node, "the provider's issuer URL", folder, provider);
  readPagesClient(node, provider);
  provider.match_by_id = node["match"].choice({"email", "id"}) == "id";
  node["access_keys"].read(provider.access_keys);
  return provider;
}

IdentityProvider readIssuer(const ConfigNode& node, const Path& folder) {
  IdentityProvider provider{.kind = IdentityProvider::Kind::Issuer};
  node.allowKeys({"url", "name", "ca_file", "client_id", "client_secret", "audience", "scopes",
                  "claims", "approved_only"});
  readProviderAddress(node, R"(the "iss" of its tokens)", folder, provider);
  readPagesClient(node, provider);
  readTokenRules(node, provider);
  node["audience"].read(provider.audience);
  if (node["audience"] && provider.audience == provider.client_id) {
    node["audience"].complain("That is the audience of the pages' ID tokens. Use another.");
  }
  for (const ConfigNode& item : node["scopes"].items()) {
    std::string& scope = provider.scopes.emplace_back();
    item.read(scope);
    // RFC 6749 section 3.3.
    const auto is_barred = [](char c) { return c <= ' ' || c > '~' || c == '"' || c == '\\'; };
    if (scope.empty() || std::ranges::any_of(scope, is_barred)) {
      item.complain("A scope is one word of ASCII, without quotes or backslashes.");
    }
  }
  return provider;
}

IdentityProvider readSupabase(const ConfigNode& node, const Path& folder) {
  constexpr std::string_view kAuthPath = "/auth/v1";
  IdentityProvider provider{.kind = IdentityProvider::Kind::Supabase,
                            .audience = kSupabaseAudience,
                            .scopes = {"openid", "email"},
                            .sign_in = {"password"}};
  node.allowKeys({"url", "ca_file", "publishable_key", "authorization_path", "sign_in", "audience",
                  "claims", "approved_only"});
  readProviderAddress(node, "the project's URL", folder, provider);
  if (provider.issuer.ends_with('/')) provider.issuer.pop_back();
  if (!provider.issuer.ends_with(kAuthPath)) provider.issuer += kAuthPath;
  readTokenRules(node, provider);

  node["audience"].read(provider.audience);
  if (provider.audience.empty()) node["audience"].complain(R"(Give the "aud" that the hook sets.)");
  node["publishable_key"].read(provider.publishable_key);
  if (provider.publishable_key.empty()) {
    node.complain(R"("supabase" needs "publishable_key": the project's publishable or anon key.)");
  } else if (isSupabaseSecretKey(provider.publishable_key)) {
    node["publishable_key"].complain("That is a secret key. Use the publishable or anon key.");
  }
  node["authorization_path"].read(provider.authorization_path);
  if (!provider.authorization_path.starts_with('/')) {
    node["authorization_path"].complain(R"(Give a path, such as "/oauth/consent".)");
  }
  node["sign_in"].read(provider.sign_in);
  const auto is_name = [](const std::string& way) { return isMadeOf(way, "_:-"); };
  if (provider.sign_in.empty() || !std::ranges::all_of(provider.sign_in, is_name)) {
    node["sign_in"].complain(R"(List "password", "email_code" or providers such as "github".)");
  }
  return provider;
}

IdentityProvider readProvider(const ConfigNode& auth, const Path& folder) {
  if (bool(auth["oidc"]) + bool(auth["issuer"]) + bool(auth["supabase"]) > 1) {
    auth.complain(R"(Keep only one of "oidc", "issuer" and "supabase".)");
  }
  if (auth["oidc"]) return readOidc(auth["oidc"], folder);
  if (auth["issuer"]) return readIssuer(auth["issuer"], folder);
  return auth["supabase"] ? readSupabase(auth["supabase"], folder) : IdentityProvider();
}

}  // namespace

bool isSupabaseSecretKey(std::string_view key) {
  const Strings parts = split(key, '.');
  if (parts.size() != 3) return key.starts_with("sb_secret_");
  const Json claims = parseJson(decodeBase64(parts[1]).value_or("")).value_or(Json());
  return textMember(claims, "role") == "service_role";
}

AuthSettings readAuthSettings(const ConfigNode& node, const Path& folder) {
  AuthSettings auth;
  node.allowKeys({"api_keys", "client_credentials", "advertise_iss", "refresh_reuse_seconds",
                  "client_documents", "trusted_document_hosts", "ca_file", "tokens_reach_database",
                  "oidc", "issuer", "supabase"});
  node["api_keys"].read(auth.api_keys);
  node["client_credentials"].read(auth.client_credentials);
  node["advertise_iss"].read(auth.advertise_iss);
  node["client_documents"].read(auth.client_documents);
  node["refresh_reuse_seconds"].read(auth.refresh_reuse_seconds, 0, 86'400);
  node["trusted_document_hosts"].read(auth.trusted_document_hosts);
  for (std::string& host : auth.trusted_document_hosts) host = lowerAscii(host);
  readRootsFile(node["ca_file"], folder, auth.ca_file);
  auth.provider = readProvider(node, folder);
  auth.tokens_reach_database = auth.provider.issuesTokens();
  node["tokens_reach_database"].read(auth.tokens_reach_database);
  if (auth.provider.isSupabase() && !auth.tokens_reach_database) {
    node["tokens_reach_database"].complain(
        "A Supabase token also works on the project's own API. Leave this key out.");
  }
  return auth;
}

}  // namespace postern
