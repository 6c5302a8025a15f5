#pragma once

#include <set>

#include "query/policy/surface.h"
#include "sources/airtable/layout.h"

// Checks that no rule admits a row because of what a mirror leaves out, which is anything that is
// unmapped or does not fit.
namespace postern {

using FieldSet = std::set<std::pair<std::string, std::string>>;  ///< Entities and fields.

/// The fields and relations that the rules rely on.
struct RuleFields {
  FieldSet named;
  FieldSet tested;  ///< Tested in any way but for being equal to a value of the user.
  FieldSet negated;
  /// For an entity, a related one in which its rule requires that there be no row.
  std::map<std::string, std::string> sought_absent;
  std::set<std::string> granting;  ///< See MirrorSpec::granting.
};

RuleFields fieldsInRules(const Surface& surface);

struct RuleFlaw {
  std::string entity;
  std::string text;
};

/// Returns a flaw for each rule that admits a row for lack of a related one.
std::vector<RuleFlaw> negatedRelations(const Surface& surface);

/// Returns a flaw for each test of a field whose values under this layout may not be what the base
/// says.
std::vector<RuleFlaw> unsoundTests(const Surface& surface, const Layout& layout);

/// Refuses a surface with either kind of flaw. A publication may be older than these checks, or
/// restored.
Status checkRulesOnMirror(const Surface& surface, const Layout& layout);

}  // namespace postern
