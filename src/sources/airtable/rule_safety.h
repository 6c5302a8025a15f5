#pragma once

#include <set>

#include "query/policy/surface.h"
#include "sources/airtable/layout.h"

// A mirror leaves out what is unmapped or does not fit. No rule may admit a row because of that.
namespace postern {

using FieldSet = std::set<std::pair<std::string, std::string>>;  ///< Entities and fields.

/// What the rules for reading rely on.
struct RuleFields {
  FieldSet named;
  FieldSet tested;  ///< In any way but for being equal to a value of the user.
  FieldSet negated;
  std::map<std::string, std::string> sought_absent;  ///< By a rule's entity: a related one.
};

RuleFields fieldsInRules(const Surface& surface);

struct RuleFlaw {
  std::string entity;
  std::string text;
};

/// Rules that admit a row for lack of a related one.
std::vector<RuleFlaw> negatedRelations(const Surface& surface);

/// Tests of fields whose values under this layout may not be what the base says.
std::vector<RuleFlaw> unsoundTests(const Surface& surface, const Layout& layout);

/// Refuses a surface with either kind. It may be older than these checks, or restored.
Status checkRulesOnMirror(const Surface& surface, const Layout& layout);

}  // namespace postern
