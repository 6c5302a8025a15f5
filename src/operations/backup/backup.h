#pragma once

#include "operations/actor.h"
#include "operations/deployment.h"

// Backing up, restoring and moving Postern's own state. See docs/how-to/backup.md.
namespace postern {

/// Copies an SQLite state to a new file, even while it is being served.
Status backUpState(Deployment& deployment, const Actor& actor, const Path& backup);

struct Restored {
  Path replaced;  ///< Where the state that was replaced is kept. Empty if there was none.
  /// Whether the replaced state's trail, revocations and switches were carried into the backup.
  bool continues_trail = false;
};

/// Puts a backup in the place of an SQLite state, which no process may have open, not even through
/// `deployment`. Every token is revoked, and assistants stay off until the owner enables them.
Result<Restored> restoreState(Deployment& deployment, Actor actor, const Path& backup);

/// Moves an SQLite state to the shared database at `url`, and points the config there. It notifies
/// how many rows it moved as soon as they have, since later steps can still fail.
Status moveStateTo(const Deployment& deployment, const Actor& actor, const std::string& url);

}  // namespace postern
