#pragma once

#include "base/files.h"

// Copies of an SQLite state's file.
namespace postern {

/// Writes the state as of one moment to a new, private file, whole or not at all. It holds up no
/// writer. Refuses a file that is not Postern's state, is damaged, or has a newer format.
Status copyState(const Path& from, const Path& to);

/// Refuses while another process has the state open. This process must not have it open.
Status checkStateIsIdle(const Path& file);

/// If `later` is what `restored` went on to become, takes over its trail, and all that it has
/// ended or turned off since, and says so. Both must be of the present format.
Result<bool> carryForward(const Path& later, const Path& restored);

/// Puts `restored` in the place of `file`, which is kept as `aside` if there is one.
Status replaceState(const Path& file, const Path& restored, const Path& aside);

/// Removes a state's file with its log.
void removeState(const Path& file);

}  // namespace postern
