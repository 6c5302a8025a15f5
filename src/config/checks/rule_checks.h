#pragma once

#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

/// Checks each rule of the exposed entities for each role, with every rule that it follows, and
/// fills in Surface::followed_rules. Mistakes are recorded under `listed`, the config's "entities".
void checkAndFollowRules(const ConfigNode& listed, const Catalog& source,
                         const Declarations& declared, Surface& surface);

}  // namespace postern
