#include "base/redaction.h"

#include <algorithm>

#include "base/text.h"

namespace postern {

std::string withoutPassword(std::string_view url) {
  std::string shown(url);
  const auto blank = [&](size_t start, size_t end) {
    if (!isPlaceholder(shown.substr(start, end - start))) shown.replace(start, end - start, "***");
  };
  const size_t authority = shown.find("://");
  if (authority == std::string::npos || shown.starts_with("sqlite:")) return shown;
  constexpr std::string_view kParameter = "password=";
  for (size_t at = shown.find(kParameter); at != std::string::npos;
       at = shown.find(kParameter, at + 1)) {
    blank(at + kParameter.size(), std::min(shown.find('&', at), shown.size()));
  }
  const size_t colon = shown.find(':', authority + 1);
  if (const size_t at = shown.rfind('@'); at != std::string::npos && colon < at)
    blank(colon + 1, at);
  return shown;
}

std::string inFull(const Error& error) {
  return error.detail.empty() ? error.message : fmt::format("{} ({})", error.message, error.detail);
}

}  // namespace postern
