#pragma once

#include <map>
#include <string_view>

namespace postern {

using Assets = std::map<std::string_view, std::string_view>;

/// Files embedded at build time, by path: "state/sql/...", "web/...", "apps/...".
const Assets& assets();

/// One embedded file. The path must exist.
inline std::string_view asset(std::string_view path) { return assets().at(path); }

}  // namespace postern
