#pragma once

#include "surface/surface.h"

namespace postern {

/// Warnings about a valid surface that may not be what its owner means.
Strings adviseOn(const Surface& surface, const Catalog& source);

}  // namespace postern
