#pragma once

#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

/// Checks each rule of the exposed entities as it stands for each role, with all that it follows,
/// and fills in Surface::followed_rules. Mistakes go to `listed`, the config's "entities".
void checkAndFollowRules(const ConfigNode& listed, const Catalog& source,
                         const Declarations& declared, Surface& surface);

}  // namespace postern
