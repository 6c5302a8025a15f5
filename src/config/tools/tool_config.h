#pragma once

#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

/// Reads the config's "tools" and "corpora" into a surface that has its entities. SQL files are
/// found from `folder`. What only a database can check is left to the source's driver.
void readNamedTools(const ConfigNode& root, const Path& folder, Surface& surface);

/// Reads the "roles" of a tool, function or agent. An empty result means everyone.
Strings readToolRoles(const ConfigNode& node);

}  // namespace postern
