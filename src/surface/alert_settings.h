#pragma once

#include "surface/config_node.h"

namespace postern {

/// When a connection's behaviour raises an alert, and what follows.
struct AlertSettings {};

AlertSettings readAlertSettings(const ConfigNode& node);

// NOLINTBEGIN(readability-identifier-naming): the library's names.
void to_json(Json& json, const AlertSettings& settings);
void from_json(const Json& json, AlertSettings& settings);
// NOLINTEND(readability-identifier-naming)

}  // namespace postern
