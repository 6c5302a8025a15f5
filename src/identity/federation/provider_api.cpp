#include "identity/federation/provider_api.h"

namespace postern {
namespace {

constexpr size_t kLongestProviderReply = 1 << 20;
constexpr std::chrono::seconds kProviderTimeout{4};

}  // namespace

Failure providerDown(std::string reason) {
  return fail({Code::Unavailable, std::string(kProviderDown), std::move(reason)});
}

Result<ProviderReply> askProvider(const IdentityProvider& provider, const std::string& url,
                                  FetchOptions request) {
  const auto target = parseUrl(url);
  request.allow_http = provider.issuer.starts_with("http:");
  if (!target || !target->isProtected() || (target->scheme == "http" && !request.allow_http)) {
    return providerDown(fmt::format("It names {}, which is not an HTTPS URL.", inQuotes(url)));
  }
  request.allow_private = true;
  request.ca_file = provider.ca_file;
  request.most_bytes = kLongestProviderReply;
  request.timeout = kProviderTimeout;
  auto fetched = fetch(*target, request);
  const std::string place = target->origin() + target->path;
  if (!fetched) {
    const Error& error = fetched.error();
    return providerDown(
        fmt::format("{}: {}", place, error.detail.empty() ? error.message : error.detail + "."));
  }
  if (fetched->status >= 500) {
    return providerDown(fmt::format("{} answered {}.", place, fetched->status));
  }
  Json json = parseJson(fetched->body).value_or(Json());
  return ProviderReply{std::move(*fetched), std::move(json)};
}

Strings metadataAddresses(const std::string& issuer) {
  Url url = parseUrl(issuer).value_or(Url());
  if (url.path.ends_with('/')) url.path.pop_back();
  Strings addresses{url.origin() + "/.well-known/oauth-authorization-server" + url.path,
                    url.origin() + "/.well-known/openid-configuration" + url.path};
  if (!url.path.empty()) {
    addresses.push_back(url.origin() + url.path + "/.well-known/openid-configuration");
  }
  return addresses;
}

Result<Json> fetchProviderMetadata(const IdentityProvider& provider) {
  // The OpenID document is tried first, because only it is sure to name the keys and userinfo.
  Strings addresses = metadataAddresses(provider.issuer);
  std::ranges::reverse(addresses);
  for (const std::string& address : addresses) {
    ASSIGN_OR_RETURN(ProviderReply reply, askProvider(provider, address));
    const std::string named = textMember(reply.json, "issuer");
    if (reply.status != 200 || named.empty()) continue;
    // RFC 8414 section 3.3: the metadata must name exactly the issuer that was asked.
    if (named == provider.issuer) return std::move(reply.json);
    return providerDown(fmt::format("Its metadata names the issuer {}, and not {}.", toJson(named),
                                    toJson(provider.issuer)));
  }
  return providerDown(fmt::format("There is no metadata at {}.", join(addresses, " or ")));
}

Result<ProviderReply> fetchProviderKeys(const IdentityProvider& provider, const Json& metadata) {
  const std::string address = provider.isSupabase() ? provider.issuer + "/.well-known/jwks.json"
                                                    : textMember(metadata, "jwks_uri");
  if (address.empty()) return providerDown("Its metadata has no jwks_uri.");
  ASSIGN_OR_RETURN(ProviderReply reply, askProvider(provider, address));
  if (reply.status != 200 || !member(reply.json, "keys").is_array()) {
    return providerDown(fmt::format("{} answered {} with no JWK set.", address, reply.status));
  }
  return reply;
}

}  // namespace postern
