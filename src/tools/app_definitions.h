#pragma once

#include "tools/toolbox.h"

// The tools that run the application's own functions and agents.
namespace postern {

Tool functionTool(const AppFunction& function);

/// `tools` are the others of its toolbox, which bound what it can do.
Tool agentTool(const Agent& agent, const std::vector<Tool>& tools, bool writes);

}  // namespace postern
