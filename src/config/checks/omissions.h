#pragma once

#include "query/policy/surface.h"

// Nobody is open by omission: what belongs to rows that a rule guards needs a rule of its own.
namespace postern {

/// An exposed entity that lacks a read rule.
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

}  // namespace postern
