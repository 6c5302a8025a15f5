#pragma once

#include <string>

#include "plan/cursor.h"
#include "source/source.h"

namespace postern {

/// One answer of a tool.
struct Page {
  std::string json;
  int64_t rows = 0;  ///< With related ones.
};

/// Reads as many of the plan's rows as its limit and the reply budget allow, and says how to get
/// whatever was left out.
Result<Page> readPage(const Plan& plan, Rows& rows, const CursorCodec& cursors, size_t from_byte);

}  // namespace postern
