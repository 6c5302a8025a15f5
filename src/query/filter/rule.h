#pragma once

#include "base/caller.h"
#include "query/filter/filter.h"

namespace postern {

/// Returns the caller's value for {{user.PATH}}, or nothing if it is missing.
std::string_view userValue(const Caller& caller, std::string_view path);

/// Returns the rule with the caller's values put in and each `$user` test decided. A `$user` test
/// of a missing value never admits a row. If what remains needs a value that is missing, empty or
/// not of its field's type, the rule admits no row at all.
Filter bindRule(const Filter& rule, const Caller& caller);

/// For each field, the tests that tie it to the caller in only some branches of an `$or`. A row
/// that passes by another branch could hold anyone's value there, so writes check it separately.
using TiedFields = std::map<std::string, std::vector<Filter>>;

/// Finds those tests in a rule that is not yet bound. Given a caller, it binds each test, and skips
/// an `$or` that the caller passes in every row, such as by their role.
TiedFields tiedFieldsOf(const Filter& rule, const Caller* caller = nullptr);

/// Whether every row that the rule admits is tied to {{user.PATH}}, itself or through a relation.
bool confinesTo(const Filter& rule, std::string_view path);
inline bool confinesToTenant(const Filter& rule) { return confinesTo(rule, "tenant"); }

}  // namespace postern
