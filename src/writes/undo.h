#pragma once

#include "writes/effect.h"

namespace postern {

/// The refusal of an undo for which the writer has lost the right.
Failure outOfReach();

/// Conflict, naming the table, if a migration has renamed or dropped it or a column that the change
/// kept.
Status checkNotMigrated(Editor& editor, const std::vector<Effect>& effects);

/// Puts back what a change did. Stale if that would overwrite or take along anything written
/// since. The writer must still have the right to make that change. Call it within
/// Editor::attempt. `plan` is of the change itself, and has the rules of the fields that it set.
Status revertWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                   std::vector<Effect> effects);

}  // namespace postern
