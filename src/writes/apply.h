#pragma once

#include "writes/effect.h"

namespace postern {

/// Makes the change with the rights of whoever the editor acts as, and returns what it did. After a
/// failure part may be written, so call this within Editor::attempt.
Result<Outcome> applyWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan);

/// Makes the change as a trial, and rolls it back. With `tries_undo` it also tries the undo, and
/// reports a failure of that in `cannot_undo`.
Result<Outcome> tryWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                         bool tries_undo);

}  // namespace postern
