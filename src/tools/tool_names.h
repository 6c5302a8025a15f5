#pragma once

#include "query/policy/publication.h"

namespace postern {

/// Returns the name of every tool that any role has, in alphabetical order.
Strings everyToolName(const Publication& publication);

}  // namespace postern
