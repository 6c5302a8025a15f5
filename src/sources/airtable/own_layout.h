#pragma once

#include "sources/airtable/layout.h"

// The layout of a base that is mirrored as it is, without a mapping. It has an entity for each
// table, and one for each many-to-many link.
namespace postern {

/// Returns the layout, bound to `schema`, which must outlive it.
Layout ownLayout(const BaseSchema& schema);

/// Returns the SQL that creates an empty mirror for such a layout, or for a part of one.
std::string ownSchemaSql(const Layout& layout);

/// Adds the base's own descriptions, units and options to the catalog of that SQL.
void addBaseNotes(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

/// Tells the catalog what each formula, rollup and lookup is made from, so that it shows no more
/// than those fields do, and nothing of linked records that a rule denies.
void addComputedInputs(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

/// Marks as masked each field that holds contact details by its type, or that is computed from a
/// field which does or which looks like a credential.
void markSensitiveFields(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

}  // namespace postern
