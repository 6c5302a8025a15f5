#pragma once

#include "db/sqlite/connection.h"
#include "sources/editor.h"

namespace postern {

/// Reads a table's columns, its triggers, and the foreign keys from and to it.
Result<TableShape> readSqliteShape(SqliteConnection& connection, const Entity& table);

}  // namespace postern
