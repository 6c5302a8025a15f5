#pragma once

#include <optional>

#include "db/sqlite/connection.h"
#include "sources/editor.h"

namespace postern {

/// These return every table and view of the database, with its foreign keys as relations.
Result<Catalog> readSqliteCatalog(const Path& file);
Result<Catalog> readSqliteCatalog(SqliteConnection& connection);

/// Returns one table or view as it is now, without its relations, or nothing if it is gone.
Result<std::optional<Entity>> readSqliteEntity(SqliteConnection& connection,
                                               const std::string& name);

}  // namespace postern
