#pragma once

#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

/// Reads how writes fill and check each field, from the long forms in an entity's "fields".
std::map<std::string, FieldInput> readFieldInputs(const ConfigNode& fields, const Entity& entity);

}  // namespace postern
