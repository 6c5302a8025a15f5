#pragma once

#include <span>
#include <vector>

#include "db/postgres/connection.h"
#include "sources/sql/sql_writer.h"

namespace postern {

/// Returns the one statement of a plan or, for a named query, its probes and then each of its
/// parts.
std::vector<SqlStatement> postgresStatementsOf(const Plan& plan);

/// Runs the statements in a transaction of their own, and returns a result for each. Fails if
/// row-level security is no longer as published, or if the caller has paused this connection.
Async<Result<PgResults>> readInTransaction(PgConnection& connection, const Plan& plan,
                                           std::span<const SqlStatement> statements,
                                           Deadline deadline);

}  // namespace postern
