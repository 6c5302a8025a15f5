#pragma once

#include "tools/answer.h"
#include "tools/toolbox.h"

// The tools that answer from the publication alone, and read no source.
namespace postern {

/// Returns the answer of `describe`, within the reply budget.
Result<Answer> describe(const Tool& tool, const Json& json_arguments,
                        const PublicationPtr& publication, const Caller& caller,
                        const CursorCodec& cursors);

/// Returns the answer of `help`, `whoami` or `auth_status`.
Json answerAboutSelf(const NamedTool& tool, const Publication& publication, const Caller& caller,
                     const Toolbox& toolbox);

}  // namespace postern
