#pragma once

#include "query/policy/surface.h"

namespace postern {

/// Returns the part of `source` that the surface shows, or that its keys and rules need. Since
/// nothing else is published, other changes to the schema end no tokens.
Catalog pruneCatalog(const Catalog& source, const Surface& surface);

}  // namespace postern
