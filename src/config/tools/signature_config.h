#pragma once

#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

constexpr int64_t kMostResultRows = 500;

/// Reads a named tool's "parameters", "results", "needs" and "wants".
void readSignature(const ConfigNode& node, const ConfigNode& definitions, const Surface& surface,
                   NamedTool& tool);

/// Whether the entity is exposed and has the fields. If not, it records a mistake at `node`.
bool checkReadable(const ConfigNode& node, const DataRequirement& need, const Surface& surface);

/// Whether the name has only ASCII letters, digits and "_", and no digit first.
bool isPlainName(std::string_view name);

}  // namespace postern
