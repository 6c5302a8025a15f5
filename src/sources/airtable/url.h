#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace postern {

/// The parts of "airtable:BASE_ID", or "airtable:BASE_ID?token=${NAME}".
struct AirtableUrl {
  std::string base;
  std::string token_variable;
};

inline bool isAirtableUrl(std::string_view url) { return url.starts_with("airtable:"); }

/// Refuses a URL that holds a token itself, and never repeats the URL.
Result<AirtableUrl> parseAirtableUrl(std::string_view url);

}  // namespace postern
