#pragma once

#include "config/compiler.h"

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

}  // namespace postern
