#pragma once

#include <string_view>

#include "base/result.h"

namespace postern {

constexpr size_t kLongestLabel = 256;

/// Refuses a name or value that could not be listed on one line. The message starts with `what`.
Status checkLabel(std::string_view what, std::string_view text);

}  // namespace postern
