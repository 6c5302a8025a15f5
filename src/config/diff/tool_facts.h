#pragma once

#include "query/policy/named_tool.h"

namespace postern {

/// Statements about a named tool by subject, for a diff. In brief: what it reads and gives.
std::map<std::string, std::string> toolFacts(const NamedTool& tool, bool in_brief);

/// Cuts two long statements down to where they differ, with some of what surrounds that.
void keepDifference(std::string& before, std::string& after);

}  // namespace postern
