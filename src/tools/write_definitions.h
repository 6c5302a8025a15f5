#pragma once

#include "tools/toolbox.h"

namespace postern {

/// Whether the role can write to an entity, or call a function that is not read-only.
bool canChange(const RoleView& view);

/// The arguments that every change takes: "reason" and "idempotency_key".
Json changeProperties();

/// The tools with which a role changes records and follows its proposals. None if it changes
/// nothing.
std::vector<Tool> writeTools(const Surface& surface, const RoleView& view);

Json changeOutputSchema(Tool::Kind kind);

}  // namespace postern
