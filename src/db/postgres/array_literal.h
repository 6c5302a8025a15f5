#pragma once

#include "base/json.h"

namespace postern {

/// Returns a JSON list as the text of an array. An inner list is a dimension, unless the array
/// holds JSON.
std::string arrayLiteral(const Json& list, bool holds_json);

}  // namespace postern
