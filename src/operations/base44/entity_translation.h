#pragma once

#include "operations/base44/app.h"

namespace postern {

/// Returns the member of the config's "entities" that serves a Base44 entity. `own` is the owner's
/// settings for it, which can only narrow it.
Result<Json> translateEntity(const Base44Entity& entity, const Strings& operations,
                             const Json& own);

}  // namespace postern
