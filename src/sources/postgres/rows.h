#pragma once

#include "db/postgres/statement.h"
#include "sources/source.h"

namespace postern {

/// Returns the value of that type which PostgreSQL's text spells. It may point into `buffer`.
Cell decodeCell(std::string_view text, Type type, std::string& buffer);

/// Gives `reader` the rows of the statements that PostgresWriter wrote for `plan`.
Status readPostgresRows(const Plan& plan, std::span<const PgResult> results,
                        const RowReader& reader);

}  // namespace postern
