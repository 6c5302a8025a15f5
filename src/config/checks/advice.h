#pragma once

#include "query/policy/surface.h"

namespace postern {

/// Whether a view could show rows or fields that the surface keeps from some role. One whose
/// inputs are unknown, such as a search index, counts as reading every table.
bool mayBypassRules(const Entity& view, const Surface& surface, const Catalog& source);

/// Returns warnings about a valid surface that may not be what its owner means.
Strings adviseOn(const Surface& surface, const Catalog& source);

}  // namespace postern
