#pragma once

#include "sqlite/connection.h"

namespace postern {

/// Defines the SQL functions that give SQLite's loose cells their declared meaning. None can fail
/// on a value, so no error tells of a row that a rule hides.
///
///   postern_flag(x)              1 or 0 for the usual spellings of true and false; else x
///   postern_round(x, scale)      a number rounded as it is shown; else x
///   postern_instant(x)           microseconds since 1970, or null
///   postern_bucket(x, bucket)    see bucketOf; or null
///   postern_contains(x, folded)  whether x, case-folded, holds the text
///   postern_fold(x)              x, case-folded; for named tools
///   postern_json_at(x, path, spreads)   a list of the JSON texts of a Within's values
///   postern_mask_email(x)        see Mask::Email
///   postern_scramble(x, key)     a hash to order by
///   postern_min_instant(x), postern_max_instant(x)        the earliest or latest, as stored
///   postern_sum(x, scale, is_decimal), postern_avg(...)   exact; they skip what is no number
void defineSqlFunctions(SqliteConnection& connection);

}  // namespace postern
