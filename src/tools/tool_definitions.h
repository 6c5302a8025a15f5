#pragma once

#include "tools/toolbox.h"

// The words and schemas from which a model chooses and fills a tool. They are made from the
// caller's own view of the catalog. Schemas keep to what every client accepts: a plain object at
// the root, a type on everything, and no column's name as a property.
namespace postern {

Tool describeTool(const Catalog& catalog);
Tool queryTool(const Entity& entity, std::string name);

/// The catalog must not be empty.
Tool compactQueryTool(const Catalog& catalog);
Tool aggregateTool(const Catalog& catalog);

Json outputSchema(Tool::Kind kind);

}  // namespace postern
