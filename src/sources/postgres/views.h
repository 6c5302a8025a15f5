#pragma once

#include "db/postgres/connection.h"
#include "query/catalog/catalog.h"

namespace postern {

/// Notes what each view, generated column and inheriting table of the catalog is made from, and
/// which writes each view takes.
Status describePostgresViews(PgConnection& connection, Catalog& catalog);

}  // namespace postern
