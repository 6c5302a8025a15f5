#pragma once

#include "query/catalog/catalog.h"
#include "query/policy/settings.h"

namespace postern {

std::string entityName(const std::string& schema, const std::string& table);

/// Returns the application's own tables and views, as the reading role sees them. A partition
/// counts as its table. Those outside "public" are named "schema.table". Blocks.
Result<Catalog> readPostgresCatalog(const std::string& url, const SchemaChoice& choice);

/// Returns text that is the same for every URL that leads to one database, even through a pooler.
/// Blocks.
Result<std::string> postgresIdentity(const std::string& url);

}  // namespace postern
