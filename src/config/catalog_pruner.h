#pragma once

#include "query/policy/surface.h"

namespace postern {

/// The part of `source` that the surface shows, or that its keys and rules need. So other changes
/// to the schema end no tokens.
Catalog pruneCatalog(const Catalog& source, const Surface& surface);

}  // namespace postern
