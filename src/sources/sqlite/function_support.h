#pragma once

#include <string_view>

#include <sqlite3.h>

#include "db/sqlite/connection.h"

// What the files that define Postern's SQL functions share. functions.h lists the functions.
namespace postern {

using SqliteCallback = void (*)(sqlite3_context*, int, sqlite3_value**);

/// Defines a scalar function or, with `finish`, an aggregate. Only Postern's own statements can
/// call it, and no view or trigger.
void defineSqlFunction(SqliteConnection& connection, const char* name, int count,
                       SqliteCallback step, void (*finish)(sqlite3_context*) = nullptr);

std::string_view argumentText(sqlite3_value* argument);

/// Returns an argument as a Cell, with null for a BLOB.
Cell argumentCell(sqlite3_value* argument);

void resultText(sqlite3_context* context, std::string_view text);
void resultBlob(sqlite3_context* context, std::string_view bytes);

void defineTimeFunctions(SqliteConnection& connection);
void defineSliceFunctions(SqliteConnection& connection);

}  // namespace postern
