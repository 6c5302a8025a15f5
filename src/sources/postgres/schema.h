#pragma once

#include "query/catalog/catalog.h"
#include "query/policy/settings.h"

namespace postern {

std::string entityName(const std::string& schema, const std::string& table);

/// Every table and view that is the application's own, as the role that reads sees it. Partitions
/// count as their table. Those outside "public" are named "schema.table". Blocks.
Result<Catalog> readPostgresCatalog(const std::string& url, const SchemaChoice& choice);

/// Text that is the same for every URL that leads to one database, through a pooler too. Blocks.
Result<std::string> postgresIdentity(const std::string& url);

}  // namespace postern
