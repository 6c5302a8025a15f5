#pragma once

#include "config/config_node.h"
#include "query/policy/settings.h"

namespace postern {

/// Reads the config's "alerts".
AlertSettings readAlertSettings(const ConfigNode& node);

}  // namespace postern
