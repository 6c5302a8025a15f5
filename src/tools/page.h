#pragma once

#include <string>

#include "plan/cursor.h"
#include "source/source.h"
#include "tools/row_writer.h"

namespace postern {

/// One answer of a tool.
struct Page {
  std::string json;
  int64_t rows = 0;  ///< With related ones.
};

struct Listed {
  int64_t count = 0;
  bool has_more = false;
  bool is_tied = false;           ///< The next row has the place of the last one written.
  std::vector<Value> last_place;  ///< Its order cells.
};

/// Writes up to `limit` rows, while they fit.
Result<Listed> listRows(Rows& rows, RowWriter& writer, int64_t limit, size_t first_order_cell,
                        size_t order_cells);

/// Reads as many of the plan's rows as its limit and the reply budget allow, and says how to get
/// whatever was left out.
Result<Page> readPage(const Plan& plan, Rows& rows, const CursorCodec& cursors, size_t from_byte);

}  // namespace postern
