#include "identity/oauth/clients.h"

#include "base/crypto.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

constexpr size_t kLongestClientId = 512;
constexpr size_t kLongestClientName = 100;
constexpr size_t kMostRedirects = 20;

Strings textsIn(const Json& list) {
  Strings texts;
  if (!list.is_array()) return texts;
  for (const Json& item : list) {
    if (item.is_string()) texts.push_back(item.get<std::string>());
  }
  return texts;
}

std::string shownName(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  const std::string_view shown = trim(utf8Prefix(trim(name), kLongestClientName));
  return shown.empty() ? "Unnamed client" : std::string(shown);
}

Client clientFrom(const std::string& id, ClientKind kind, const Json& metadata) {
  return {.id = id,
          .kind = kind,
          .name = shownName(textMember(metadata, "client_name")),
          .redirect_uris = textsIn(member(metadata, "redirect_uris")),
          .is_public = textMember(metadata, "token_endpoint_auth_method") == "none",
          .jwks = member(metadata, "jwks"),
          .jwks_uri = textMember(metadata, "jwks_uri")};
}

// Client ID Metadata Document, section 3: the URL has a path, and no dot segment, fragment or user
// name.
bool isDocumentUrl(const std::string& id) {
  const auto url = parseUrl(id);
  if (!url || url->host.empty() || url->has_userinfo || url->has_fragment) return false;
  const Strings segments = split(lowerAscii(url->path), '/');
  constexpr std::string_view kDots[] = {".", "..", "%2e", "%2e.", ".%2e", "%2e%2e"};
  return !segments.empty() &&
         std::ranges::none_of(segments, [&](auto& segment) { return contains(kDots, segment); });
}

Result<Client> clientFromDocument(AuthContext& context, const std::string& id, bool connected,
                                  const Site& site) {
  if (!site.settings.auth.client_documents) {
    return fail(kInvalidClient,
                "This server takes no client_id that is a URL. Remove the server from the client "
                "and add it again, so that the client registers.");
  }
  if (!isDocumentUrl(id)) {
    return fail(kInvalidClient,
                "A client_id that is a URL needs a path, with no dot segment, fragment or user.");
  }
  ASSIGN_OR_RETURN(Json document, context.documents.get({id, connected}, site.settings.auth));
  // Section 4.1: the document names its own URL, and since anyone can read it, holds no secret.
  if (textMember(document, "client_id") != id) {
    return fail(kInvalidClient, "The client's document must give its own URL as client_id.");
  }
  std::string method = textMember(document, "token_endpoint_auth_method");
  const Strings also = textsIn(member(document, "token_endpoint_auth_methods_supported"));
  if (method.empty() && contains(also, "private_key_jwt")) method = "private_key_jwt";
  if (method.empty() || contains(also, "none")) method = "none";
  if (document.contains("client_secret") || method.starts_with("client_secret")) {
    return fail(kInvalidClient, "A client with a document cannot use a shared secret.");
  }
  document["token_endpoint_auth_method"] = method;
  const auto metadata = acceptClientMetadata(document);
  if (!metadata) {
    return fail(kInvalidClient, "The client's document is refused. {}", metadata.error().message);
  }
  return clientFrom(id, ClientKind::Document, *metadata);
}

Result<Client> storedClient(Transaction& reading, const std::string& id, Time now) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT metadata, tenant, secret_hash FROM clients "
                                    "WHERE id = $1 AND (expires_at IS NULL OR expires_at > $2)",
                                    {id, now}));
  if (!row) return fail(kInvalidClient, "This client is not registered, or no longer is.");
  Client client =
      clientFrom(id, row->isNull(1) ? ClientKind::SelfDeclared : ClientKind::PreRegistered,
                 parseJson(row->text(0)).value_or(Json()));
  client.tenant = row->text(1);
  client.secret_hash = row->text(2);
  return client;
}

}  // namespace

std::string newClientId() { return "client_" + hex(randomBytes(12)); }

const Strings& clientAuthMethods() {
  static const Strings methods{"none", "client_secret_basic", "client_secret_post",
                               "private_key_jwt"};
  return methods;
}

Result<Json> acceptClientMetadata(const Json& offered) {
  const Strings redirects = textsIn(member(offered, "redirect_uris"));
  if (redirects.empty() || redirects.size() > kMostRedirects ||
      redirects.size() != member(offered, "redirect_uris").size()) {
    return fail(kInvalidRedirectUri, "Give redirect_uris as a list of 1 to {} URIs.",
                kMostRedirects);
  }
  if (!std::ranges::all_of(redirects, isSafeRedirect)) {
    return fail(kInvalidRedirectUri, "A redirect URI is not allowed. {}", kRedirectRule);
  }

  // Section 3.2.1 lets the server replace values, so grants that are not served are dropped.
  Strings grants{"authorization_code", "refresh_token"};
  if (const Strings asked = textsIn(member(offered, "grant_types")); !asked.empty()) {
    std::erase_if(grants, [&](const std::string& grant) { return !contains(asked, grant); });
  }
  if (!contains(grants, "authorization_code")) {
    return fail(kInvalidClientMetadata,
                "grant_types must include authorization_code. Client credentials are for clients "
                "that the operator has added.");
  }

  std::string method = textMember(offered, "token_endpoint_auth_method");
  if (method.empty()) method = "client_secret_basic";
  if (!contains(clientAuthMethods(), method)) {
    return fail(kInvalidClientMetadata, "token_endpoint_auth_method must be one of {}.",
                join(clientAuthMethods(), ", "));
  }

  Json accepted{{"client_name", shownName(textMember(offered, "client_name"))},
                {"redirect_uris", redirects},
                {"grant_types", grants},
                {"response_types", Strings{"code"}},
                {"token_endpoint_auth_method", method}};
  if (const std::string address = textMember(offered, "jwks_uri");
      address.starts_with("https://") && address.size() <= kLongestClientId) {
    accepted["jwks_uri"] = address;
  } else if (member(member(offered, "jwks"), "keys").is_array()) {
    accepted["jwks"] = member(offered, "jwks");
  } else if (method == "private_key_jwt") {
    return fail(kInvalidClientMetadata, "private_key_jwt needs jwks, or an HTTPS jwks_uri.");
  }
  return accepted;
}

Result<Client> findClient(AuthContext& context, const std::string& id, const Site& site) {
  if (id.empty() || id.size() > kLongestClientId ||
      std::ranges::any_of(id, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    return fail(kInvalidClient, "The client_id is missing or malformed.");
  }
  const Time now = context.clock.now();
  ASSIGN_OR_RETURN(const auto grant,
                   context.store.readOne("SELECT 1 FROM grants WHERE client = $1 LIMIT 1", {id}));
  auto client = id.starts_with("https://")
                    ? clientFromDocument(context, id, grant.has_value(), site)
                    : context.store.read(
                          [&](Transaction& reading) { return storedClient(reading, id, now); });
  if (client) client->connected = grant.has_value();
  return client;
}

}  // namespace postern
