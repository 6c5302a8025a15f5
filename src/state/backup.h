#pragma once

#include "base/files.h"
#include "state/store.h"

// Backs up and restores the file of an SQLite state, and moves its rows to a shared state.

namespace postern {

/// Copies the state as of one moment to a new, private file, whole or not at all. Writers do not
/// wait for it. Refuses a file that is not Postern's state, is damaged, or has a newer format.
Status copyState(const Path& from, const Path& to);

/// Refuses while another process has the state open. This process must not have it open.
Status checkStateIsIdle(const Path& file);

/// If the state in `later` descends from the backup in `restored`, copies into `restored` the later
/// trail and everything that was revoked or turned off since the backup. Returns whether it did.
/// Both files must have the present format.
Result<bool> carryForward(const Path& later, const Path& restored);

/// Moves `restored` to the path `file`. A state that is already there is kept as `aside`.
Status replaceState(const Path& file, const Path& restored, const Path& aside);

/// Removes a state's file, with its journal and log.
void removeState(const Path& file);

/// Copies every row of an SQLite store into an unused shared store, in one transaction, and returns
/// how many. The SQLite store then refuses all further use, though its rows stay in its file.
Result<int64_t> moveState(Store& from, Store& to);

}  // namespace postern
