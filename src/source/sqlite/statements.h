#pragma once

#include "source/sqlite/sql_writer.h"

namespace postern {

/// After the cells that the plan promises come the linking fields of each include in turn. An
/// include's own statement leaves its first parameters for those of its parent.
SqlStatement selectionSql(const Selection& selection, int64_t limit);

SqlStatement aggregationSql(const Aggregation& aggregation, int64_t limit);

}  // namespace postern
