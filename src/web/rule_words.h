#pragma once

#include <string>

#include "query/filter/filter.h"

namespace postern {

/// A rule that bindRule has given, for a person to read: `rep is 3 and total is over 10`.
std::string ruleInWords(const Filter& rule);

}  // namespace postern
