#pragma once

#include "db/postgres/connection.h"
#include "query/catalog/catalog.h"

namespace postern {

/// Records in the catalog what each view, generated column and inheriting table is made from, and
/// which writes each view accepts.
Status describePostgresViews(PgConnection& connection, Catalog& catalog);

}  // namespace postern
