#pragma once

#include "writes/effect.h"

namespace postern {

/// Deletes the plan's rows, with what cascades from them. Foreign keys obey no policy, so it
/// refuses unless the caller could have changed each row that they reach.
Result<Outcome> applyDeletion(Editor& editor, const WritePlanner& planner, const WritePlan& plan);

}  // namespace postern
