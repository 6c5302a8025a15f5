#include "identity/federation/provider_api.h"
#include "operations/doctor/doctor.h"

namespace postern {
namespace {

constexpr std::string_view kResourceMetadata = "/.well-known/oauth-protected-resource";
constexpr const char* kProxyFix =
    "Have the proxy pass every path to Postern, /.well-known and /oauth included, with headers "
    "unchanged and no sign-in or bot check of its own.";

// Returns one quoted parameter of a WWW-Authenticate header, or empty text.
std::string challengeParameter(std::string_view header, std::string_view name) {
  const std::string opening = fmt::format("{}=\"", name);
  const size_t start = header.find(opening);
  if (start == std::string_view::npos) return {};
  header.remove_prefix(start + opening.size());
  return std::string(header.substr(0, header.find('"')));
}

// Follows a client's steps from an address to the sign-in. A step returns false or empty text if a
// client would get no further.
class AddressCheck {
 public:
  AddressCheck(Url url, Findings& findings) : url_(std::move(url)), findings_(findings) {}

  void run() {
    checkScheme();
    if (!checkHealth() || !findEndpoint()) return;
    const std::string metadata_address = checkChallenge();
    if (metadata_address.empty()) return;
    checkPreflight(url_.origin() + url_.path, "authorization");
    const std::string issuer = checkResourceMetadata(metadata_address);
    if (!issuer.empty()) checkAuthorizationServer(issuer);
  }

 private:
  // Sends a request. If no answer comes, it adds a fault under `subject` and returns nothing.
  std::optional<ProviderReply> ask(const char* subject, const std::string& address,
                                   FetchOptions request = {}) {
    constexpr size_t kLongestPage = 1 << 20;
    request.allow_private = request.allow_http = true;
    request.most_bytes = kLongestPage;
    auto fetched = fetch(parseUrl(address).value_or(Url()), request);
    if (!fetched) {
      const Error& error = fetched.error();
      findings_.fault(subject,
                      fmt::format("{} gives no answer: {}", address,
                                  error.detail.empty() ? error.message : error.detail + "."),
                      "Check that it is running, that its name and port lead there, and that its "
                      "certificate is valid for that name.");
      return {};
    }
    Json json = parseJson(fetched->body).value_or(Json());
    return ProviderReply{std::move(*fetched), std::move(json)};
  }

  bool reportUnexpected(const char* subject, std::string_view what, const ProviderReply& reply) {
    const std::string said = textMember(reply.json, "error_description");
    if (const std::string location = reply.header("location"); !location.empty()) {
      findings_.fault(subject, fmt::format("{} redirects to {}.", what, location),
                      "Give clients the final address: they drop their token at a redirect.");
    } else if (reply.status == 403 && textMember(reply.json, "error") == "forbidden") {
      findings_.fault(
          "host", said,
          fmt::format(
              R"(Serve with --url {}. If the proxy sends another Host, add that to "allowed_hosts" and publish.)",
              url_.origin()));
    } else {
      findings_.fault(subject,
                      std::string(trim(fmt::format("{} answers {}. {}", what, reply.status, said))),
                      reply.status < 500 ? kProxyFix
                                         : "Read the server's log, and check that the proxy "
                                           "reaches the address that Postern listens on.");
    }
    return false;
  }

  void checkScheme() {
    if (url_.isLoopback()) {
      findings_.warning("address",
                        "It works only on this computer. Claude.ai and ChatGPT cannot reach it.",
                        "For those, put HTTPS or a tunnel in front, and serve with --url.");
    } else if (url_.isProtected()) {
      findings_.sound("address", "It is HTTPS.");
    } else {
      findings_.fault("address", "It is plain HTTP, to which clients will not send a token.",
                      "Put HTTPS in front of Postern, and serve with --url.");
    }
  }

  bool checkHealth() {
    const auto reply = ask("health", url_.origin() + "/health");
    if (!reply) return false;
    if (reply->status == 200 && textMember(reply->json, "status") == "ok") {
      findings_.sound("health", "The server is up.");
      return true;
    }
    if (reply->status >= 500 || reply->status / 100 == 3)
      return reportUnexpected("health", "/health", *reply);
    findings_.warning("health",
                      fmt::format("/health answers {}, and not as Postern does.", reply->status),
                      kProxyFix);
    return true;
  }

  // If only an origin was given, asks the server's metadata for the path of its endpoint.
  bool findEndpoint() {
    if (url_.path.ends_with('/')) url_.path.pop_back();
    if (!url_.path.empty()) return true;
    const auto reply = ask("resource", url_.origin() + std::string(kResourceMetadata));
    if (!reply) return false;
    const auto resource = parseUrl(textMember(reply->json, "resource"));
    url_.path = resource ? resource->path : "/mcp";
    return true;
  }

  // Returns the address of the resource metadata that the 401 names.
  std::string checkChallenge() {
    const FetchOptions ping{.method = "POST",
                            .headers = {{"Content-Type", "application/json"},
                                        {"Accept", "application/json, text/event-stream"}},
                            .body = R"({"jsonrpc":"2.0","id":1,"method":"ping"})"};
    const auto reply = ask("challenge", url_.origin() + url_.path, ping);
    if (!reply) return {};
    if (reply->status == 404 || reply->status == 405) {
      findings_.fault("challenge", fmt::format("{} is no MCP endpoint.", url_.path),
                      R"(Use the path in "mcp_path", and have the proxy pass it on unchanged.)");
      return {};
    }
    if (reply->status != 401) {
      reportUnexpected("challenge", "A call without a token", *reply);
      return {};
    }
    std::string address =
        challengeParameter(reply->header("www-authenticate"), "resource_metadata");
    const auto named = parseUrl(address);
    if (!named) {
      findings_.fault("challenge", "The 401 has no WWW-Authenticate header with resource_metadata.",
                      kProxyFix);
      return {};
    }
    if (named->origin() != url_.origin()) {
      reportWrongName("challenge", named->origin(), url_.origin());
      return {};
    }
    findings_.sound("challenge", "A call without a token gets 401, and is told where to sign in.");
    checkBearerArrives(ping);
    return address;
  }

  void checkBearerArrives(FetchOptions ping) {
    ping.headers.emplace_back("Authorization", "Bearer postern-doctor");
    const auto reply = ask("bearer", url_.origin() + url_.path, ping);
    if (!reply) return;
    if (challengeParameter(reply->header("www-authenticate"), "error") == "invalid_token") {
      return findings_.sound("bearer", "Tokens reach the server, and a wrong one is refused.");
    }
    findings_.fault("bearer", "The Authorization header does not reach the server.", kProxyFix);
  }

  void reportWrongName(const char* subject, const std::string& named, const std::string& asked) {
    findings_.fault(
        subject,
        fmt::format("The server calls itself {}, so clients refuse it as {}.", named, asked),
        fmt::format(
            R"(Serve with --url {}, or put that in "url". Or give clients the other address.)",
            url_.origin()));
  }

  void checkPreflight(const std::string& address, const std::string& header) {
    const auto reply = ask("cors", address,
                           {.method = "OPTIONS",
                            .headers = {{"Origin", "http://localhost:6274"},
                                        {"Access-Control-Request-Method", "POST"},
                                        {"Access-Control-Request-Headers", header}}});
    if (!reply) return;
    const std::string allowed = lowerAscii(reply->header("access-control-allow-headers"));
    if (reply->status / 100 == 2 && !reply->header("access-control-allow-origin").empty() &&
        (allowed == "*" || allowed.find(header) != std::string::npos)) {
      return findings_.sound("cors", fmt::format("Clients in a browser can call {}.", address));
    }
    findings_.warning("cors", fmt::format("Clients in a browser cannot call {}.", address),
                      "Let OPTIONS requests and Access-Control headers through.");
  }

  // Returns the issuer that the metadata names.
  std::string checkResourceMetadata(const std::string& address) {
    const auto reply = ask("resource", address);
    if (!reply) return {};
    const Json& servers = member(reply->json, "authorization_servers");
    if (reply->status != 200 || !servers.is_array() || servers.empty() || !servers[0].is_string()) {
      reportUnexpected("resource", "Without metadata, " + address, *reply);
      return {};
    }
    // A client must refuse metadata that names another resource (RFC 9728, section 3.3).
    const std::string resource = textMember(reply->json, "resource");
    if (resource == url_.origin() + url_.path) {
      findings_.sound("resource", fmt::format("Its metadata names {}.", resource));
    } else {
      reportWrongName("resource", resource, url_.origin() + url_.path);
    }
    return servers[0];
  }

  void checkAuthorizationServer(const std::string& issuer) {
    for (const std::string& address : metadataAddresses(issuer)) {
      const auto reply = ask("oauth", address);
      if (!reply) return;
      if (reply->status != 200 || !reply->json.contains("issuer")) continue;
      if (const std::string named = textMember(reply->json, "issuer"); named != issuer) {
        return findings_.fault(
            "oauth", fmt::format("The metadata of {} names the issuer {}.", issuer, named),
            R"(Set the issuer's "url" in the config to exactly that, and publish.)");
      }
      findings_.sound("oauth", fmt::format("The authorization server is {}.", issuer));
      checkServerMetadata(reply->json, findings_);
      const std::string token_endpoint = textMember(reply->json, "token_endpoint");
      if (parseUrl(token_endpoint)) checkPreflight(token_endpoint, "content-type");
      return;
    }
    findings_.fault(
        "oauth", fmt::format("The authorization server {} serves no metadata.", issuer),
        issuer == url_.origin() ? kProxyFix : R"(Check the issuer's "url" in the config.)");
  }

  Url url_;
  Findings& findings_;
};

}  // namespace

Result<Findings> checkAddress(const std::string& address) {
  const auto url = parseUrl(address);
  if (!url || url->host.empty() || url->has_userinfo ||
      (url->scheme != "http" && url->scheme != "https")) {
    return fail(Code::BadRequest,
                "Give the address as a client gets it, such as https://shop.example/mcp.");
  }
  Findings findings;
  AddressCheck(*url, findings).run();
  return findings;
}

}  // namespace postern
