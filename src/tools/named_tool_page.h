#pragma once

#include "tools/page.h"

namespace postern {

/// The answer of a named tool: each result within its limit and its share of the reply budget, and
/// word of whatever was left out or is missing.
Result<Page> readNamedQuery(const Plan& plan, Rows& rows, const CursorCodec& cursors);

}  // namespace postern
