#pragma once

#include "state/store.h"

namespace postern {

/// Copies every row of an SQLite store into an unused shared one, in one transaction, and then
/// closes the first to all further use. Its rows stay in its file. Gives the number copied.
Result<int64_t> moveState(Store& from, Store& to);

}  // namespace postern
