#pragma once

#include "config/compiler.h"
#include "config/config_node.h"
#include "query/policy/surface.h"

// The checks that keep a config from opening more than its owner means. Each has a .cpp file here.
namespace postern {

/// Returns the columns of a lineage and, if it is incomplete, those of every table too.
std::set<ColumnName> possibleColumns(const Lineage& lineage, const Catalog& source);

/// The most that a field may show, and the column that decides it.
struct FieldCeiling {
  Visibility visibility = Visibility::Show;
  ColumnName cause;
};

/// Returns the most that a field may show, given how the columns that it is made from are shown.
FieldCeiling ceilingOf(const Entity& entity, const Field& field, const Catalog& source,
                       const std::function<Visibility(const ColumnName&)>& visibility_of);

/// Hides or masks, for each role, the fields that are made from a column which is hidden or masked
/// for it, unless their entity's own "fields" names them. `listed` is the config's "entities".
void limitDerivedFields(const ConfigNode& listed, const Catalog& source,
                        const Declarations& declared, Draft& draft);

/// An exposed entity that lacks a read rule. Nothing is open by omission: what belongs to rows that
/// a rule guards needs a rule of its own.
struct Omission {
  std::string entity;
  std::string message;                 ///< Says why it needs one, and gives both fixes.
  const Relation* relation = nullptr;  ///< The first step to that rule, if `$via` can take it.
};

/// Returns the entities of `surface` that some role reads with no rule, though they point to or are
/// made from an entity that has one, directly or by way of closed ones.
std::vector<Omission> findOmissions(const Catalog& source, const Declarations& declared,
                                    const Surface& surface);

/// Whether the entity has a read rule for the role, or has none and leads to an entity that does.
bool isBehindRule(const Entity& entity, const std::string& role, const Catalog& source,
                  const Declarations& declared);

/// Checks each rule of the exposed entities for each role, with every rule that it follows, and
/// fills in Surface::followed_rules. Mistakes are recorded under `listed`, the config's "entities".
void checkAndFollowRules(const ConfigNode& listed, const Catalog& source,
                         const Declarations& declared, Surface& surface);

/// A role whose read rule lacks a test that keeps others within their account.
struct WideRole {
  std::string entity;
  std::string role;
  std::string path;  ///< The user's value that the missing test compares with.

  bool operator==(const WideRole&) const = default;
};

/// Finds the roles that can read beyond their account. A test counts as an account's if it compares
/// with one of the user's `data`, or finds the user among members. A test of a row's author does
/// not count, since a role is usually meant to see past that.
std::vector<WideRole> findWideRoles(const Surface& surface);

/// Whether a view could show rows or fields that the surface keeps from some role. One whose
/// inputs are unknown, such as a search index, counts as reading every table.
bool mayBypassRules(const Entity& view, const Surface& surface, const Catalog& source);

/// Returns warnings about a valid surface that may not be what its owner means.
Strings adviseOn(const Surface& surface, const Catalog& source);

}  // namespace postern
