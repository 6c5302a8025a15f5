#include "identity/oauth/redirects.h"

#include "base/text.h"

namespace postern {
namespace {

constexpr size_t kLongestRedirect = 1'000;

// A browser or the system handles these schemes itself, so they belong to no app.
constexpr std::string_view kForbiddenSchemes[] = {
    "about", "blob",   "content",  "data",        "file",   "filesystem",
    "ftp",   "intent", "jar",      "javascript",  "mailto", "smb",
    "sms",   "tel",    "vbscript", "view-source", "ws",     "wss"};

constexpr std::string_view kBrowserNames[] = {"brave",   "browser",        "chrome",
                                              "firefox", "microsoft-edge", "safari"};

struct KnownAssistant {
  std::string_view place;  // The start of a URL.
  std::string_view label;
};

constexpr KnownAssistant kKnownAssistants[] = {
    {"https://claude.ai/", "claude"},
    {"https://claude.com/", "claude"},
    {"https://chatgpt.com/oauth/codex/", "codex"},
    {"https://chatgpt.com/", "chatgpt"},
    {"https://cursor.com/", "cursor"},
    {"https://www.cursor.com/", "cursor"},
    {"cursor://anysphere.cursor-mcp/", "cursor"},
    {"https://vscode.dev/", "vscode"},
    {"https://insiders.vscode.dev/", "vscode"},
};

bool isWebUrl(const Url& url) { return url.scheme == "https" || url.scheme == "http"; }

}  // namespace

std::string_view knownAssistant(std::string_view uri) {
  for (const auto& [place, label] : kKnownAssistants) {
    if (uri.starts_with(place)) return label;
  }
  return {};
}

std::set<std::string> assistantLabels() {
  std::set<std::string> labels;
  for (const KnownAssistant& known : kKnownAssistants) labels.emplace(known.label);
  return labels;
}

bool isSafeRedirect(std::string_view uri) {
  const auto url = uri.size() <= kLongestRedirect ? parseUrl(uri) : std::nullopt;
  if (!url || url->has_fragment || url->has_userinfo) return false;
  if (url->scheme == "http") return url->isLoopback();
  // A browser decodes escapes in a host, and would then go elsewhere than the consent page said.
  if (url->scheme == "https") return !url->host.empty() && !contains(url->host, '%');
  // A scheme that opens a browser, or wraps a web address, would send the code off the device
  // although the consent page said otherwise.
  const auto opens_browser = [&](std::string_view part) {
    return url->scheme.find(part) != std::string::npos;
  };
  return !contains(kForbiddenSchemes, url->scheme) &&
         lowerAscii(uri).find("http") == std::string::npos &&
         std::ranges::none_of(kBrowserNames, opens_browser);
}

bool redirectMatches(std::string_view registered, std::string_view asked) {
  if (!isSafeRedirect(asked)) return false;
  if (registered == asked) return true;
  const auto a = parseUrl(registered);
  const auto b = parseUrl(asked);
  return a && b && isWebUrl(*a) && a->isLoopback() && a->scheme == b->scheme &&
         a->host == b->host && a->path == b->path && a->query == b->query;
}

std::string withParameters(const std::string& uri, const Fields& parameters) {
  return uri + (contains(uri, '?') ? "&" : "?") + encodeForm(parameters);
}

bool isOnDevice(std::string_view uri) {
  const Url url = parseUrl(uri).value_or(Url());
  return !isWebUrl(url) || url.isLoopback();
}

std::string redirectHost(std::string_view uri) {
  const Url url = parseUrl(uri).value_or(Url());
  return isWebUrl(url) ? url.host : url.scheme + "://" + url.host;
}

std::string hostLabel(std::string_view redirect_uri, std::string_view client_id) {
  for (const std::string_view uri : {redirect_uri, client_id}) {
    if (const std::string_view label = knownAssistant(uri); !label.empty()) {
      return std::string(label);
    }
  }
  const std::string host = redirectHost(redirect_uri);
  const bool passes_for_label =
      host.find_first_of(".:") == std::string::npos && host != "localhost";
  return passes_for_label ? "https://" + host : host;
}

std::string hostOfConnection(const std::string& client, const std::string& redirect_uri) {
  const bool by_document = redirect_uri.empty() && client.starts_with("https://");
  const std::string& place = by_document ? client : redirect_uri;
  return parseUrl(place) ? hostLabel(place, client) : "";
}

}  // namespace postern
