#pragma once

#include "tools/toolbox.h"

// These functions make the descriptions and schemas from which a model chooses and fills in a tool.
// Each takes the caller's own view of the catalog. Schemas keep to what every client accepts: a
// plain object at the root, a type on everything, and no column's name as a property.
namespace postern {

Tool describeTool(const Catalog& catalog);
Tool queryTool(const Entity& entity, std::string name);

/// For these two, the catalog must not be empty.
Tool compactQueryTool(const Catalog& catalog);
Tool aggregateTool(const Catalog& catalog);

/// Returns an owner's named tool, as a role with this view of the catalog gets it.
Tool namedTool(const NamedTool& named, const Catalog& catalog);

/// Returns the tool that calls one of the application's functions.
Tool functionTool(const AppFunction& function);

/// Returns the tool that messages an agent. The caller's other `tools` limit what it can do.
Tool agentTool(const Agent& agent, const std::vector<Tool>& tools, bool writes);

Json outputSchema(Tool::Kind kind);

}  // namespace postern
