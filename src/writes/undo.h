#pragma once

#include "writes/effect.h"

namespace postern {

/// Returns the refusal of an undo for which the writer has lost the right.
Failure noLongerPermitted();

/// Refuses with Conflict if a migration has renamed or dropped a table or a column that the effects
/// hold.
Status checkNotMigrated(Editor& editor, const std::vector<Effect>& effects);

/// Undoes the effects of `plan`. It refuses with Stale if that would overwrite or delete anything
/// written since. The writer must still have the right to make the change. Call it within
/// Editor::attempt.
Status undoWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                 const std::vector<Effect>& effects);

}  // namespace postern
