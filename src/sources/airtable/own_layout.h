#pragma once

#include "sources/airtable/layout.h"

// A base mirrored as it is: an entity for each table, and one for each link of many to many.
namespace postern {

/// Bound to `schema`, which must outlive it.
Layout ownLayout(const BaseSchema& schema);

/// The SQL that makes an empty mirror of such a layout, or of a part of one.
std::string ownSchemaSql(const Layout& layout);

/// Gives the catalog of that SQL the base's own notes, and units and options.
void addBaseNotes(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

/// Tells the catalog what each formula, rollup and lookup is made from, so that it shows no more
/// than those fields do.
void addComputedInputs(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

/// Marks as masked each field that holds contact details by its type, or that is computed from a
/// field which does or which looks like a credential.
void markSensitiveFields(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

}  // namespace postern
