#pragma once

#include "tools/toolbox.h"

// The only resource is the view of the MCP Apps extension, and only for callers with a tool that
// uses it.
namespace postern {

/// Adds the capability and the extension, if these tools need them.
void declareResources(const Toolbox& toolbox, Json& capabilities);

/// Returns the JSON array that answers resources/list.
std::string resourceListing(const Toolbox& toolbox);

/// Returns the JSON array that answers resources/read, or null if there is no such resource.
const std::string* resourceContents(const Toolbox& toolbox, std::string_view uri);

}  // namespace postern
