#pragma once

#include "db/sqlite/connection.h"
#include "query/catalog/catalog.h"

namespace postern {

/// Notes what each view and generated column of the catalog is made from, and which writes each
/// view takes.
Status describeSqliteViews(SqliteConnection& connection, Catalog& catalog);

}  // namespace postern
