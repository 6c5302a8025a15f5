#pragma once

#include "base/result.h"

struct sqlite3;

// An application may have collations of its own. A statement that only mentions one can run without
// it, and one that compares texts by it must not: it would miss rows, or damage an index.
namespace postern {

/// Lets statements on this connection compile without those collations.
void tolerateMissingCollations(sqlite3* handle);

/// Call it after each step, on the same thread. It fails if the step compared texts by a missing
/// collation, and has then rolled back whatever the transaction wrote.
Status checkNoMissingCollationWasUsed(sqlite3* handle);

}  // namespace postern
