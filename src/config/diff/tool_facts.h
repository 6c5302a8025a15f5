#pragma once

#include "query/policy/named_tool.h"

namespace postern {

/// Describes a named tool for a diff. With `in_brief`, it says only what the tool reads and who has
/// it.
std::map<std::string, std::string> toolFacts(const NamedTool& tool, bool in_brief);

/// Cuts two long statements down to where they differ, with some of what surrounds that.
void trimToDifference(std::string& before, std::string& after);

}  // namespace postern
