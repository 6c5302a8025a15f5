#pragma once

#include <string>

#include "base/result.h"

struct sqlite3;

namespace postern {

/// What a connection's latest failure means for whoever asked. Only what may pass by itself is
/// Unavailable. SQLite's own words go into Error::detail alone.
Failure lastSqliteError(sqlite3* handle);

/// The same for SQL that SQLite cannot run, and for a lock that was not had in time.
Failure sqlFailure(const std::string& words);
Failure lockedFailure(std::string detail);

}  // namespace postern
