#pragma once

#include "postgres/statement.h"
#include "source/source.h"

namespace postern {

/// Gives `reader` the rows of the statement that PostgresWriter wrote for `plan`.
Status readPostgresRows(const Plan& plan, const PgResult& result, const RowReader& reader);

}  // namespace postern
