#pragma once

#include "base/files.h"
#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

/// Reads the settings and the schema under the config's "airtable". The layouts are read later,
/// since they need the base.
void readAirtableConfig(const ConfigNode& node, const Path& folder, AirtableSettings& settings,
                        AirtableMapping& mapping);

/// Describes the mapping for a diff, with a statement for each subject.
std::map<std::string, std::string> airtableFacts(const AirtableMapping& mapping);

}  // namespace postern
