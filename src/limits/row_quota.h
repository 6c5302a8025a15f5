#pragma once

#include <string>

#include "state/store.h"

namespace postern {

/// Counts `rows` against what `subject` may read in the UTC day of `now`. If they do not all fit,
/// it counts none and refuses with OverLimit, saying what is left and when the day ends. Blocks.
Status chargeRows(Store& store, const std::string& subject, int64_t rows, int64_t per_day,
                  Time now);

/// Forgets the days before that of `now`.
Status pruneRowUsage(Store& store, Time now);

}  // namespace postern
