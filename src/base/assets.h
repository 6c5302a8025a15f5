#pragma once

#include <map>
#include <string_view>

namespace postern {

using Assets = std::map<std::string_view, std::string_view>;

/// Returns the files that were embedded at build time, by their path under src/ or the root.
const Assets& assets();

/// Returns the content of one embedded file. The path must exist.
inline std::string_view asset(std::string_view path) { return assets().at(path); }

}  // namespace postern
