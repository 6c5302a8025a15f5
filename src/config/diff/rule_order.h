#pragma once

#include "query/filter/filter.h"

// Compares row rules. True is a proof, and false means only that no proof was found.
namespace postern {

/// Whether `rule` admits, for every caller, no row that `wider` does not. Fields and relations are
/// matched by name, so the two may be parsed against different catalogs.
bool admitsNoMore(const Filter& rule, const Filter& wider);

/// Returns the fields whose value in a new row `rule` dictates, and `earlier` did not dictate so.
Strings newlyPinned(const Filter& rule, const Filter& earlier);

}  // namespace postern
