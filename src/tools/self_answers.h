#pragma once

#include "tools/toolbox.h"

namespace postern {

/// The answer of help, whoami or auth_status, none of which reads a source.
Json answerAboutSelf(const NamedTool& tool, const Publication& publication, const Caller& caller,
                     const Toolbox& toolbox);

}  // namespace postern
