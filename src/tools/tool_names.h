#pragma once

#include "query/policy/publication.h"

namespace postern {

/// Every tool that someone has, whatever their role and scope, in alphabetical order.
Strings everyToolName(const Publication& publication);

}  // namespace postern
