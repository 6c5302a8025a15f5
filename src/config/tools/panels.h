#pragma once

#include "config/config_node.h"
#include "query/policy/named_tool.h"

namespace postern {

/// The resource of the one view that draws every tool's panels.
constexpr std::string_view kViewUri = "ui://postern/panels";

/// Reads a tool's "panels" and checks them against its results. Every default is filled in, so that
/// whatever draws them needs nothing else. `currency`, if present, is for money that names none.
Json readPanels(const ConfigNode& node, const std::vector<ResultSet>& results,
                const ConfigNode& currency);

/// Turns a name into a heading: "last_gift" gives "Last gift".
std::string labelFor(std::string_view name);

}  // namespace postern
