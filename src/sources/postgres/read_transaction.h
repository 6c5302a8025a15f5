#pragma once

#include <span>
#include <vector>

#include "db/postgres/connection.h"
#include "sources/sql/sql_writer.h"

namespace postern {

/// A report's probes and each of its parts, or else one statement.
std::vector<SqlStatement> postgresStatementsOf(const Plan& plan);

/// Runs them in a transaction of their own, and gives a result for each. Refuses if a safeguard has
/// fallen or the connection of the caller is paused.
Async<Result<PgResults>> readInTransaction(PgConnection& connection, const Plan& plan,
                                           std::span<const SqlStatement> statements,
                                           Deadline deadline);

}  // namespace postern
