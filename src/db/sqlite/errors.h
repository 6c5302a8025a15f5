#pragma once

#include <string>

#include "base/result.h"

struct sqlite3;

namespace postern {

/// Returns a connection's latest failure as an error for whoever made the call. It is Unavailable
/// only if it may pass by itself. SQLite's own text goes only into Error::detail.
Failure lastSqliteError(sqlite3* handle);

/// These return such an error for SQL that SQLite cannot run, and for a lock that was not granted
/// in time.
Failure sqlFailure(const std::string& words);
Failure lockedFailure(std::string detail);

// An application may have collations of its own. A statement that only mentions one can run without
// it, and one that compares texts by it must not: it would miss rows, or damage an index.

/// Lets statements on this connection compile without those collations.
void tolerateMissingCollations(sqlite3* handle);

/// Call it after each step, on the same thread. It fails if the step compared texts by a missing
/// collation, and has then rolled back whatever the transaction wrote.
Status checkNoMissingCollationWasUsed(sqlite3* handle);

}  // namespace postern
