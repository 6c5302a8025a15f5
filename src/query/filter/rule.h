#pragma once

#include "base/caller.h"
#include "query/filter/filter.h"

namespace postern {

/// The value of {{user.PATH}}; empty if it is missing.
std::string_view userValue(const Caller& caller, std::string_view path);

/// The rule as it applies to `caller`, with no trace of the user left in it. A `$user` test of a
/// missing value never helps a row through. If, once those tests are settled, the rule still needs
/// a value that is missing, empty or not of its field's type, it admits no row at all.
Filter bindRule(const Filter& rule, const Caller& caller);

/// By field: the tests that tie it to the caller in some branches of an `$or`. A row that passes by
/// another branch could hold anyone's value there.
using Ties = std::map<std::string, std::vector<Filter>>;

/// The ties of a rule that is not yet bound. Given a caller, each test is bound, and a choice that
/// the caller passes whatever the row, as by their role, ties nothing.
Ties tiesOf(const Filter& rule, const Caller* caller = nullptr);

/// Whether every row that the rule admits is tied to {{user.PATH}}, itself or through a relation.
bool confinesTo(const Filter& rule, std::string_view path);
inline bool confinesToTenant(const Filter& rule) { return confinesTo(rule, "tenant"); }

}  // namespace postern
