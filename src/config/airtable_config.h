#pragma once

#include "base/files.h"
#include "config/config_node.h"

namespace postern {

struct AirtableMapping;
struct AirtableSettings;

/// "airtable:BASE_ID", or "airtable:BASE_ID?token=${NAME}".
struct AirtableUrl {
  std::string base;
  std::string token_variable;
};

inline bool isAirtableUrl(std::string_view url) { return url.starts_with("airtable:"); }

/// Refuses a URL that holds a token itself, and never repeats the URL.
Result<AirtableUrl> parseAirtableUrl(std::string_view url);

/// Reads the settings and the schema under the config's "airtable". The layouts are read later,
/// since they need the base.
void readAirtableConfig(const ConfigNode& node, const Path& folder, AirtableSettings& settings,
                        AirtableMapping& mapping);

/// Describes the mapping for a diff, with a statement for each subject.
std::map<std::string, std::string> airtableFacts(const AirtableMapping& mapping);

}  // namespace postern
