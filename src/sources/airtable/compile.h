#pragma once

#include "config/compiler.h"
#include "sources/airtable/base_schema.h"

namespace postern {

/// compileSurface for a config whose source is this base. It freezes how the mirror is made, with
/// only the fields that are shown or that keys, rules and relations need.
Result<Draft> compileForBase(const Config& config, const BaseSchema& schema);

/// For a config whose own source is a database: adds the mappings for tenants that have a base.
Status addTenantMappings(const Config& config, Draft& draft);

/// What a base holds, as the catalog for a starter config. See markSensitiveFields.
Result<Catalog> starterCatalogOf(const BaseSchema& schema);

}  // namespace postern
