#pragma once

#include "tools/page.h"
#include "tools/toolbox.h"

namespace postern {

/// The answer of `describe`, within the reply budget.
Result<Page> describe(const Tool& tool, const Json& json_arguments,
                      const PublicationPtr& publication, const Caller& caller,
                      const CursorCodec& cursors);

}  // namespace postern
