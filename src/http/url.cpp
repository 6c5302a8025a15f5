#include "http/url.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/text.h"

namespace postern {

bool Url::isLoopback() const {
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

bool Url::isProtected() const {
  return (scheme == "https" && !host.empty()) || (scheme == "http" && isLoopback());
}

bool Url::isOrigin() const {
  return (scheme == "http" || scheme == "https") && !host.empty() &&
         (path.empty() || path == "/") && !query && !has_userinfo && !has_fragment;
}

std::optional<Url> parseUrl(std::string_view text) {
  const auto parsed = boost::urls::parse_uri(text);
  if (!parsed) return {};
  Url url{.scheme = lowerAscii(std::string(parsed->scheme())),
          .host = lowerAscii(std::string(parsed->encoded_host())),
          .port = std::string(parsed->port()),
          .path = std::string(parsed->encoded_path()),
          .has_userinfo = parsed->has_userinfo(),
          .has_fragment = parsed->has_fragment()};
  if (parsed->has_query()) url.query = std::string(parsed->encoded_query());
  if ((url.scheme == "http" && url.port == "80") || (url.scheme == "https" && url.port == "443")) {
    url.port.clear();
  }
  return url;
}

Result<std::string> publicOrigin(std::string_view url) {
  const auto parsed = parseUrl(trim(url));
  if (!parsed || !parsed->isOrigin()) {
    return fail(
        Code::InvalidConfig,
        "{} is not an origin. Give the scheme and host alone, such as https://shop.example.",
        inQuotes(url));
  }
  if (parsed->scheme == "http" && !parsed->isLoopback()) {
    return fail(Code::InvalidConfig,
                "{} would send keys and tokens in the clear. Put HTTPS in front of Postern, and "
                "give that address as the public URL.",
                inQuotes(url));
  }
  return parsed->origin();
}

std::optional<Fields> parseForm(std::string_view text) {
  // An empty field takes many times its size in memory.
  constexpr ptrdiff_t kMostFields = 1000;
  if (std::ranges::count(text, '&') >= kMostFields) return {};
  boost::urls::encoding_opts options;
  options.space_as_plus = true;
  Fields fields;
  for (const std::string& piece : split(text, '&')) {
    const std::string_view pair = piece;
    const size_t equals = std::min(pair.find('='), pair.size());
    const auto name = boost::urls::make_pct_string_view(pair.substr(0, equals));
    const auto value =
        boost::urls::make_pct_string_view(pair.substr(std::min(equals + 1, pair.size())));
    if (!name || !value) return {};
    fields.emplace_back(name->decode(options), value->decode(options));
  }
  return fields;
}

std::string encodeForm(const Fields& fields) {
  Strings pairs;
  for (const auto& [name, value] : fields) {
    pairs.push_back(boost::urls::encode(name, boost::urls::unreserved_chars) + "=" +
                    boost::urls::encode(value, boost::urls::unreserved_chars));
  }
  return join(pairs, "&");
}

bool hasField(const Fields& fields, std::string_view name) {
  return std::ranges::any_of(fields, [&](const auto& field) { return field.first == name; });
}

std::string fieldValue(const Fields& fields, std::string_view name) {
  for (const auto& [key, value] : fields) {
    if (key == name) return value;
  }
  return {};
}

}  // namespace postern
