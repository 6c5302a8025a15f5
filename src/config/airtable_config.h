#pragma once

#include "base/files.h"
#include "config/config_node.h"

namespace postern {

/// How mirrors are kept. A change ends no token.
struct AirtableSettings {
  std::string api;  ///< An origin. If empty, $AIRTABLE_ENDPOINT_URL or else Airtable's own.
  int64_t refresh_minutes = 15;
  int64_t full_refresh_hours = 24;
  int64_t max_age_hours = 72;
  int64_t monthly_calls = 900;  ///< For each base.
  int64_t calls_per_second = 4;
  int64_t timeout_ms = 20'000;
};

/// What of a base is mirrored, and as what. Part of the surface.
struct AirtableMapping {
  std::string schema;  ///< The SQL that makes an empty mirror. Empty if nothing is mirrored.
  /// Stored forms of sources/airtable/layout.h, by tenant. The one under "" is for all the others.
  std::map<std::string, Json> layouts;

  bool operator==(const AirtableMapping&) const = default;
};

/// "airtable:BASE_ID", or "airtable:BASE_ID?token=${NAME}".
struct AirtableUrl {
  std::string base;
  std::string token_variable;
};

inline bool isAirtableUrl(std::string_view url) { return url.starts_with("airtable:"); }

/// Refuses a URL that holds a token itself, and never repeats the URL.
Result<AirtableUrl> parseAirtableUrl(std::string_view url);

/// Reads the settings and the schema under the config's "airtable". Layouts need the base.
void readAirtableConfig(const ConfigNode& node, const Path& folder, AirtableSettings& settings,
                        AirtableMapping& mapping);

/// Statements about the mapping by subject, for a diff.
std::map<std::string, std::string> airtableFacts(const AirtableMapping& mapping);

}  // namespace postern
