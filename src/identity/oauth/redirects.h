#pragma once

#include <set>
#include <string>
#include <string_view>

#include "http/url.h"

// Checks the redirect URIs to which codes are sent, and tells from them which assistant is asking.
namespace postern {

constexpr std::string_view kRedirectRule =
    "Use HTTPS, HTTP on localhost, 127.0.0.1 or [::1], or an app's own scheme, with no fragment "
    "and no user name.";

bool isSafeRedirect(std::string_view uri);

/// Returns whether two redirect URIs are the same. Only a loopback port may differ (RFC 8252
/// section 7.3).
bool redirectMatches(std::string_view registered, std::string_view asked);

/// Returns `uri` with `parameters` added to its query (RFC 6749 section 3.1.2).
std::string withParameters(const std::string& uri, const Fields& parameters);

/// Returns whether the redirect leads to the person's own device, where any program could receive
/// it.
bool isOnDevice(std::string_view uri);

/// Returns the label of the assistant to which the URL belongs, or an empty text.
std::string_view knownAssistant(std::string_view uri);

/// Returns the labels of all known assistants.
std::set<std::string> assistantLabels();

/// Returns where the redirect leads, for a person to read: "claude.ai", "localhost" or
/// "cursor://name".
std::string redirectHost(std::string_view uri);

/// Returns the assistant's label, such as "claude", judged by the redirect and by the URL of the
/// client's document. An unknown assistant gets the redirect's host, in a form that cannot pass for
/// a label.
std::string hostLabel(std::string_view redirect_uri, std::string_view client_id);

/// Works as hostLabel does, but also without a redirect. A client with a metadata document is then
/// known by that document's address, and any other client has no host.
std::string hostOfConnection(const std::string& client, const std::string& redirect_uri);

}  // namespace postern
