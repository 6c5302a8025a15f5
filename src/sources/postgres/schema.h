#pragma once

#include "db/postgres/connection.h"
#include "query/catalog/catalog.h"

namespace postern {

/// Returns the name of a table's entity. One outside "public" is named "schema.table".
std::string entityName(const std::string& schema, const std::string& table);

/// Records in the catalog what each view, generated column and inheriting table is made from, and
/// which writes each view accepts.
Status describePostgresViews(PgConnection& connection, Catalog& catalog);

/// Notes in each table's fields what shows the zone of its times: Field::default_zone and
/// Field::holds_days. It samples rows as `catalog.role`.
Status findPostgresTimeEvidence(PgConnection& connection, Catalog& catalog);

}  // namespace postern
