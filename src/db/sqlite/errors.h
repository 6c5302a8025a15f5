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

}  // namespace postern
