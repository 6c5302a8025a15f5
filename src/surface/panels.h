#pragma once

#include "surface/config_node.h"
#include "surface/named_tool.h"

namespace postern {

/// The resource of the one view that draws every tool's panels.
constexpr std::string_view kViewUri = "ui://postern/panels";

/// A tool's "panels", checked against its results, as its answers carry them.
Json readPanels(const ConfigNode& node, const std::vector<ResultSet>& results);

}  // namespace postern
