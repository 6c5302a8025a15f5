#pragma once

#include "query/filter/filter.h"

// Comparing row rules. A yes is a proof; a no means only that none was found.
namespace postern {

/// Whether `rule` admits, for every caller, no row that `wider` does not. Fields and relations are
/// matched by name, so the two may be parsed against different catalogs.
bool admitsNoMore(const Filter& rule, const Filter& wider);

/// The fields to which `rule` would give a value in a new row, and `earlier` did not give that one.
Strings newlyPinned(const Filter& rule, const Filter& earlier);

}  // namespace postern
