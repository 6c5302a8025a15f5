#include "identity/oauth/protocol.h"

#include <set>

#include "base/log.h"

namespace postern {
namespace {

constexpr size_t kLongestOAuthBody = 16'384;

bool isOwnResource(const Site& site, std::string_view resource) {
  const auto url = parseUrl(resource);
  if (!url || url->has_userinfo || url->has_fragment || url->query) return false;
  if (!isOwnUrl(site, url->origin())) return false;
  const Strings paths{"", site.settings.mcp_path, "/sse"};
  return std::ranges::any_of(
      paths, [&](const std::string& path) { return url->path == path || url->path == path + "/"; });
}

}  // namespace

std::string_view oauthErrorName(Code code) {
  switch (code) {
    case kInvalidRequest:
      return "invalid_request";
    case kInvalidClient:
      return "invalid_client";
    case kInvalidGrant:
      return "invalid_grant";
    case kUnauthorizedClient:
      return "unauthorized_client";
    case kInvalidTarget:
      return "invalid_target";
    case kInvalidRedirectUri:
      return "invalid_redirect_uri";
    case kInvalidClientMetadata:
      return "invalid_client_metadata";
    default:
      return {};
  }
}

Response oauthErrorResponse(const Error& error) {
  const std::string_view name = oauthErrorName(error.code);
  // On invalid_grant a client would throw away tokens that work again once the switch is on.
  if (error.code == Code::Disabled)
    return errorResponse(503, "temporarily_unavailable", error.message).add("Retry-After", "60");
  if (name.empty()) {
    if (error.code != kBusy) logFault("answering an OAuth request", error);
    return errorResponse(503, "temporarily_unavailable", "The server cannot answer. Try again.")
        .add("Retry-After", "5");
  }
  if (error.code != kInvalidClient) return errorResponse(400, name, error.message);
  return errorResponse(401, name, error.message).add("WWW-Authenticate", R"(Basic realm="oauth")");
}

Status checkNoRepeats(const Fields& parameters) {
  std::set<std::string_view> seen;
  for (const auto& [name, value] : parameters) {
    if (name != "resource" && !seen.insert(name).second) {
      return fail(kInvalidRequest, "A parameter is repeated. Send each one once.");
    }
  }
  return {};
}

Result<Fields> readParameters(const Request& request) {
  auto parameters =
      request.body.size() <= kLongestOAuthBody ? parseForm(request.body) : std::nullopt;
  if (!parameters) {
    return fail(kInvalidRequest, "Send at most {} bytes of application/x-www-form-urlencoded.",
                kLongestOAuthBody);
  }
  RETURN_IF_ERROR(checkNoRepeats(*parameters));
  return std::move(*parameters);
}

bool isOwnUrl(const Site& site, std::string_view text, std::string_view path) {
  if (!text.ends_with(path)) return false;
  text.remove_suffix(path.size());
  return text == site.origin || contains(site.other_origins, text);
}

Status checkResources(const Fields& parameters, const Site& site) {
  for (const auto& [name, value] : parameters) {
    if (name == "resource" && !value.empty() && !isOwnResource(site, value)) {
      return fail(kInvalidTarget, "This server issues tokens for {} only.", site.audience());
    }
  }
  return {};
}

bool asksToWrite(std::string_view scope, const Site& site) {
  const Strings asked = split(scope, ' ');
  return site.writable &&
         (contains(asked, site.writeScope()) || !contains(asked, site.readScope()));
}

}  // namespace postern
