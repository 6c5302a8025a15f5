#pragma once

#include "tools/toolbox.h"

namespace postern {

/// The tools with which a role changes records and follows its proposals. None if it changes
/// nothing.
std::vector<Tool> writeTools(const Surface& surface, const RoleView& view);

Json changeOutputSchema(Tool::Kind kind);

}  // namespace postern
