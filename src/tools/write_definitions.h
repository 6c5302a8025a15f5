#pragma once

#include "tools/toolbox.h"

namespace postern {

/// Returns whether the role can write to an entity, or call a function that is not read-only.
bool canChange(const RoleView& view);

/// Returns the schemas of "reason" and "idempotency_key", which every change takes.
Json changeProperties();

/// Returns the tools with which a role changes records and follows its proposals, if it can change
/// anything.
std::vector<Tool> writeTools(const Surface& surface, const RoleView& view);

Json changeOutputSchema(Tool::Kind kind);

}  // namespace postern
