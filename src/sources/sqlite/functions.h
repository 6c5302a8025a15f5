#pragma once

#include <string_view>

#include <sqlite3.h>

#include "db/sqlite/connection.h"

namespace postern {

/// Defines the SQL functions that give SQLite's loose cells their declared meaning. None can fail
/// on a value, so no error tells of a row that a rule hides.
///
///   postern_flag(x)              1 or 0 for the usual spellings of true and false; else x
///   postern_round(x, scale)      a number rounded as it is shown; else x
///   postern_number(x, reads_text)       a number, perhaps one that text spells; or null
///   postern_contains(x, folded)  whether x, case-folded, holds the text
///   postern_fold(x)              x, case-folded; for named tools
///   postern_json_at(x, path, spreads)   a list of the JSON texts of a Within's values
///   postern_json_value(x, path)  the number or string there; anything else as a BLOB of its JSON
///   postern_json_text(x)         such a value as a json field holds it
///   postern_mask_email(x)        see Mask::Email
///   postern_scramble(x, key)     a hash to order by
///   postern_sum(x, scale, is_decimal), postern_avg(...)   exact; they skip what is no number
///
/// For dates and times. A time without an offset is in stored_zone or, if that is null, in zone:
///   postern_instant(x, zone, stored_zone, is_date, unit)          microseconds since 1970, or null
///   postern_bucket(x, zone, stored_zone, is_date, unit, bucket)   see bucketOf; or null
///   postern_unit(x)                                  an aggregate; see UnitVote
///   postern_min_by(x, rank), postern_max_by(...)     the x of the least or the greatest rank
///
/// For long values; see Column::Form. The stored ones load nothing, and give null if they cannot:
///   postern_size(x), postern_slice(x, first, most)
///   postern_stored_size(table, column, row_id, is_text), postern_stored_slice(..., first, most)
void defineSqlFunctions(SqliteConnection& connection);

/// Returns an empty database in memory that has those functions, and in which a word in double
/// quotes is never a string.
std::unique_ptr<SqliteConnection> emptyDatabase();

// The rest is for the files that define the functions.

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
