#pragma once

#include "writes/effect.h"
#include "writes/trigger_check.h"

namespace postern {

/// Deletes the plan's rows and whatever cascades from them. Foreign keys obey no policy, so it
/// refuses unless the caller could have changed each row that a cascade reaches.
Result<Outcome> applyDeletion(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                              TriggerCheck& triggers);

}  // namespace postern
