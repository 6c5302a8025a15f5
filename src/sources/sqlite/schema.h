#pragma once

#include <optional>

#include "db/sqlite/connection.h"
#include "sources/editor.h"

namespace postern {

/// Every table and view in the file, with its foreign keys as relations.
Result<Catalog> readSqliteCatalog(const Path& file);
Result<Catalog> readSqliteCatalog(SqliteConnection& connection);

/// One table or view as it is now, without keys to other tables; nothing if it is gone.
Result<std::optional<Entity>> readSqliteEntity(SqliteConnection& connection,
                                               const std::string& name);

}  // namespace postern
