#pragma once

#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

/// Reads the config's "tools" and "corpora" into a surface that has its entities. SQL files are
/// found from `folder`. What only a database can check is left to sources/vetting.h.
void readNamedTools(const ConfigNode& root, const Path& folder, Surface& surface);

/// The "roles" of a tool, function or agent. None stands for everyone.
Strings readToolRoles(const ConfigNode& node);

}  // namespace postern
