#pragma once

#include "config/config_node.h"
#include "query/policy/named_tool.h"

namespace postern {

/// The resource of the one view that draws every tool's panels.
constexpr std::string_view kViewUri = "ui://postern/panels";

/// A tool's "panels", checked against its results, as its answers carry them: with every default
/// filled in, so that whatever draws them needs nothing else. `currency`, if present, is that of
/// money that names none. See docs/views.md.
Json readPanels(const ConfigNode& node, const std::vector<ResultSet>& results,
                const ConfigNode& currency);

/// A name as a heading: "last_gift" gives "Last gift".
std::string labelFor(std::string_view name);

}  // namespace postern
