#pragma once

#include "postgres/pool.h"
#include "source/sql/sql_writer.h"

// What the transaction of a lone read and that of a group have in common.
namespace postern {

/// The server stops a statement itself. This is the wait for it to say so.
constexpr std::chrono::seconds kGraceOfDatabase{1};

PgStatement queryStep(const Plan& plan, const SqlStatement& query);

/// Two steps, which end the caller's rights. The second gives a row if they paused the connection.
void addPauseSteps(std::vector<PgStatement>& steps, const Caller& caller,
                   std::chrono::milliseconds timeout);

/// Runs the steps of a transaction, and then rolls it back. Not COMMIT: this also undoes any
/// setting that a policy's function made for the session.
Async<Result<PgResults>> runAndRollBack(PgConnection& connection, std::vector<PgStatement> steps,
                                        Deadline deadline);

/// Whether libpq needed a large buffer for these, which it gives back only with the connection.
bool hasLongRow(const PgResults& results);

}  // namespace postern
