#pragma once

#include "tools/toolbox.h"

namespace postern {

/// An owner's tool as a role with this view of the catalog gets it.
Tool namedTool(const NamedTool& named, const Catalog& catalog);

}  // namespace postern
