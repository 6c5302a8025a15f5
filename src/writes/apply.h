#pragma once

#include "writes/effect.h"

namespace postern {

/// Makes the change as whoever the editor acts as, and says what it did. If it fails, part may be
/// written: call it within Editor::attempt.
Result<Outcome> applyWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan);

/// Makes the change, and if asked its undo, and takes both back. `lasting` also says if the undo
/// failed.
Result<Outcome> tryWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                         bool tries_undo);

}  // namespace postern
