#pragma once

#include "base/caller.h"
#include "filter/filter.h"

namespace postern {

/// The value of {{user.PATH}}; empty if it is missing.
std::string_view userValue(const Caller& caller, std::string_view path);

/// The rule as it applies to `caller`, with no trace of the user left in it. A `$user` test of a
/// missing value never helps a row through. If, once those tests are settled, the rule still needs
/// a value that is missing, empty or not of its field's type, it admits no row at all.
Filter bindRule(const Filter& rule, const Caller& caller);

/// Whether every row that the rule admits is tied to {{user.tenant}}, itself or through a relation.
bool confinesToTenant(const Filter& rule);

}  // namespace postern
