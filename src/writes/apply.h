#pragma once

#include "writes/effect.h"
#include "writes/trigger_check.h"

namespace postern {

/// Makes the change with the rights of whoever the editor acts as, and returns what it did. After a
/// failure part may be written, so call this within Editor::attempt.
Result<Outcome> applyWrite(Editor& editor, const Surface& surface, const WritePlanner& planner,
                           const WritePlan& plan);

/// Makes the change as a trial, and rolls it back. With `tries_undo` it also tries the undo, and
/// reports a failure of that in `cannot_undo`.
Result<Outcome> tryWrite(Editor& editor, const Surface& surface, const WritePlanner& planner,
                         const WritePlan& plan, bool tries_undo);

/// Deletes the plan's rows and whatever cascades from them. Foreign keys obey no policy, so it
/// refuses unless the caller could have changed each row that a cascade reaches.
Result<Outcome> applyDeletion(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                              TriggerCheck& triggers);

/// Returns the refusal of an undo for which the writer has lost the right.
Failure noLongerPermitted();

/// Refuses with Conflict if a migration has renamed or dropped a table or a column that the effects
/// hold.
Status checkNotMigrated(Editor& editor, const std::vector<Effect>& effects);

/// Undoes the effects of `plan`. It refuses with Stale if that would overwrite or delete anything
/// written since. The writer must still have the right to make the change. Call it within
/// Editor::attempt.
Status undoWrite(Editor& editor, const Surface& surface, const WritePlanner& planner,
                 const WritePlan& plan, const std::vector<Effect>& effects);

}  // namespace postern
