#pragma once

#include "base/files.h"
#include "surface/config_node.h"

namespace postern {

/// How mirrors are kept. A change ends no token.
struct AirtableSettings {};

/// What of a base is mirrored, and as what. Part of the surface.
struct AirtableMapping {
  bool operator==(const AirtableMapping&) const = default;
};

/// Reads the config's "airtable".
void readAirtableConfig(const ConfigNode& node, const Path& folder, AirtableSettings& settings,
                        AirtableMapping& mapping);

/// Statements about the mapping by subject, for a diff.
std::map<std::string, std::string> airtableFacts(const AirtableMapping& mapping);

// NOLINTBEGIN(readability-identifier-naming): the library's names.
void to_json(Json& json, const AirtableSettings& settings);
void from_json(const Json& json, AirtableSettings& settings);
void to_json(Json& json, const AirtableMapping& mapping);
void from_json(const Json& json, AirtableMapping& mapping);
// NOLINTEND(readability-identifier-naming)

}  // namespace postern
