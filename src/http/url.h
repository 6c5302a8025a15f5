#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/message.h"

namespace postern {

/// An absolute URL. Scheme and host are in lower case; the other parts are as written.
struct Url {
  std::string scheme;
  std::string host;  ///< An IPv6 address keeps its brackets.
  std::string port;  ///< Empty if absent, or the scheme's default.
  std::string path;
  std::optional<std::string> query;
  bool has_userinfo = false;
  bool has_fragment = false;

  std::string authority() const { return port.empty() ? host : host + ":" + port; }
  std::string origin() const { return scheme + "://" + authority(); }
  bool isLoopback() const;   ///< localhost, 127.0.0.1 or [::1].
  bool isProtected() const;  ///< HTTPS, or HTTP on loopback.
  bool isOrigin() const;     ///< http or https, a host, and nothing more but a final "/".
};

std::optional<Url> parseUrl(std::string_view text);

/// Returns the origin of a server's public URL, which must be HTTPS or on loopback.
Result<std::string> publicOrigin(std::string_view url);

/// Decodes a query or an application/x-www-form-urlencoded body. Returns nothing if it is
/// malformed.
std::optional<Fields> parseForm(std::string_view text);
std::string encodeForm(const Fields& fields);

/// Returns the first value of that name, or an empty string.
std::string fieldValue(const Fields& fields, std::string_view name);
bool hasField(const Fields& fields, std::string_view name);

}  // namespace postern
