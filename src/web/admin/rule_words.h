#pragma once

#include <string>

#include "query/filter/filter.h"

namespace postern {

/// Puts a rule that bindRule has bound into words, such as `rep is 3 and total is over 10`.
std::string ruleInWords(const Filter& rule);

}  // namespace postern
