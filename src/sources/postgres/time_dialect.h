#pragma once

#include "db/postgres/connection.h"
#include "query/catalog/catalog.h"

// What PostgreSQL's driver needs for `timestamp` columns, whose values have no zone of their own.
namespace postern {

/// Notes in each table's fields what shows the zone of its times: Field::default_zone and
/// Field::holds_days. It samples rows as `catalog.role`.
Status findPostgresTimeEvidence(PgConnection& connection, Catalog& catalog);

/// Returns SQL for the values of a role's field as moments, if they are stored in another zone than
/// the session's. Otherwise returns `sql`.
std::string inSessionZone(const std::string& sql, const Field& field);

}  // namespace postern
