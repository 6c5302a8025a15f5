#pragma once

#include "config/compiler.h"
#include "sources/airtable/base_schema.h"
#include "sources/driver.h"

// The driver for "airtable:BASE_ID". It reads an SQLite copy of the base, called its mirror.
namespace postern {

const Driver& airtableDriver();

/// Adds the findings of "doctor": on the base, on this node's mirror and on the month's calls.
void examineBase(const TenantSource& source, Findings& findings);

/// Compiles a config whose source is this base. The draft records how the mirror is made, with only
/// the fields that are shown or that keys, rules and relations need.
Result<Draft> compileForBase(const Config& config, const BaseSchema& schema);

/// Adds the mappings for tenants that have a base to the draft of a config whose own source is a
/// database.
Status addTenantMappings(const Config& config, Draft& draft);

/// Returns the tables of a base as the catalog for a starter config. See markSensitiveFields.
Result<Catalog> starterCatalogOf(const BaseSchema& schema);

}  // namespace postern
