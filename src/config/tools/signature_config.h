#pragma once

#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

constexpr int64_t kMostResultRows = 500;

/// Reads a named tool's "parameters", "results", "needs" and "wants".
void readSignature(const ConfigNode& node, const ConfigNode& definitions, const Surface& surface,
                   NamedTool& tool);

/// Complains at `node` unless some role can read the entity, with those fields.
bool checkReadable(const ConfigNode& node, const Need& need, const Surface& surface);

/// ASCII letters, digits and "_", and no digit first.
bool isPlainName(std::string_view name);

}  // namespace postern
