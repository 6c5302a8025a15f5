#pragma once

#include "config/compiler.h"

namespace postern {

/// The columns that something may be made from: those of its lineage or, if that is incomplete,
/// those of every table too.
std::set<ColumnName> possibleColumns(const Lineage& lineage, const Catalog& source);

/// The most that a field may show, and the column that decides it.
struct FieldCeiling {
  Visibility visibility = Visibility::Show;
  ColumnName cause;
};

/// The ceiling that the columns which a field is made from put on it.
FieldCeiling ceilingOf(const Entity& entity, const Field& field, const Catalog& source,
                       const std::function<Visibility(const ColumnName&)>& visibility_of);

/// Hides or masks, for each role, the fields that are made from a column which is hidden or masked
/// for it, unless their entity's own "fields" names them. `listed` is the config's "entities".
void limitDerivedFields(const ConfigNode& listed, const Catalog& source,
                        const Declarations& declared, Draft& draft);

}  // namespace postern
