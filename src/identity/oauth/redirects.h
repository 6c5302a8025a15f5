#pragma once

#include <set>
#include <string>
#include <string_view>

#include "http/url.h"

// Where codes may be sent, and what that says about who receives them.
namespace postern {

constexpr std::string_view kRedirectRule =
    "Use HTTPS, HTTP on localhost, 127.0.0.1 or [::1], or an app's own scheme, with no fragment "
    "and no user name.";

bool isSafeRedirect(std::string_view uri);

/// Exact, except that a loopback port may differ (RFC 8252 section 7.3).
bool redirectMatches(std::string_view registered, std::string_view asked);

/// `uri` with `parameters` added to its query (RFC 6749 section 3.1.2).
std::string withParameters(const std::string& uri, const Fields& parameters);

/// Whether the redirect leads to a program on the person's own device, which any could claim to be.
bool isOnDevice(std::string_view uri);

/// Whether the URL belongs to one of the assistants that have a label.
bool isKnownAssistant(std::string_view uri);

/// The label of the assistant to which the URL belongs, or empty; and all such labels.
std::string_view knownAssistant(std::string_view uri);
std::set<std::string> assistantLabels();

/// Where the redirect leads, for a person: "claude.ai", "localhost" or "cursor://name".
std::string redirectHost(std::string_view uri);

/// The assistant, such as "claude", judged by the redirect and by the URL of the client's document.
/// For any other it is the redirect's host, in a form that no known label has.
std::string hostLabel(std::string_view redirect_uri, std::string_view client_id);

/// hostLabel, where the redirect may be unknown. A client with a metadata document is then known by
/// that document's address, and any other has no host.
std::string hostOfConnection(const std::string& client, const std::string& redirect_uri);

}  // namespace postern
