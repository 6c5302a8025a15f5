#include "sources/airtable/url.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace postern {
namespace {

bool isAirtableWord(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(),
                                      [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

}  // namespace

Result<AirtableUrl> parseAirtableUrl(std::string_view url) {
  constexpr std::string_view kToken = "?token=${";
  url.remove_prefix(url.find(':') + 1);
  if (url.starts_with("//")) url.remove_prefix(2);
  const std::string_view query = url.substr(std::min(url.find('?'), url.size()));
  AirtableUrl parsed{.token_variable = "AIRTABLE_TOKEN"};
  if (!query.empty()) {
    const bool is_variable = query.starts_with(kToken) && query.ends_with('}');
    parsed.token_variable =
        is_variable ? query.substr(kToken.size(), query.size() - kToken.size() - 1) : "";
  }
  if (!isAirtableWord(parsed.token_variable)) {
    return fail(Code::InvalidConfig,
                "An Airtable token stays in the environment. Set AIRTABLE_TOKEN, or write "
                "'airtable:BASE_ID?token=${{NAME}}' in single quotes.");
  }
  ASSIGN_OR_RETURN(parsed.base, expandEnvironment(url.substr(0, url.size() - query.size())));
  if (!parsed.base.starts_with("app") || !isAirtableWord(parsed.base)) {
    return fail(Code::InvalidConfig,
                R"(Write the URL as airtable:BASE_ID. The id starts with "app", and follows )"
                "airtable.com/ in the base's address.");
  }
  return parsed;
}

}  // namespace postern
