#pragma once

#include "query/policy/named_tool.h"

namespace postern {

/// Returns the answer of a tool with panels as Markdown. Some clients show nothing else, so it
/// holds every value, cursor and notice, unrounded. Text from records cannot become markup or leave
/// its cell.
std::string readableAnswer(const NamedTool& tool, const std::string& answer_json);

}  // namespace postern
