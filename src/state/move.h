#pragma once

#include "state/store.h"

namespace postern {

/// Copies every row of an SQLite store into an unused shared store, in one transaction, and returns
/// how many. The SQLite store then refuses all further use, though its rows stay in its file.
Result<int64_t> moveState(Store& from, Store& to);

}  // namespace postern
