#pragma once

#include <string>

#include "base/json.h"

namespace postern {

/// Parses JSON5 (spec.json5.org), the format of Base44's files. Infinity and NaN are read as null,
/// which is how JavaScript passes them on in JSON.
Result<JsonFile> parseJson5File(std::string name, std::string text);

}  // namespace postern
