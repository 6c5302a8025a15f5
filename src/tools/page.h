#pragma once

#include <string>

#include "query/plan/cursor.h"
#include "sources/source.h"
#include "tools/row_writer.h"

namespace postern {

/// One answer of a tool.
struct Page {
  std::string json;
  int64_t rows = 0;  ///< With related ones.

  /// Adds a member to the object in `json`, which has one already.
  void add(std::string_view name, const Json& value);
};

/// The answer to a query or an aggregate, before its notes are joined into it.
struct Listing {
  Page page;
  Strings notes;
  bool found_nothing = false;  ///< It has no row, or only the totals of no rows.
};

struct Listed {
  int64_t count = 0;
  bool has_more = false;
  bool is_tied = false;           ///< The next row has the place of the last one written.
  bool has_values = false;        ///< Some cell of the first row is neither null nor zero.
  std::vector<Value> last_place;  ///< Its order cells.
};

/// Writes up to `limit` rows, while they fit.
Result<Listed> listRows(Rows& rows, RowWriter& writer, int64_t limit, size_t first_order_cell,
                        size_t order_cells);

/// Reads as many of the plan's rows as its limit and the reply budget allow, and says how to get
/// whatever was left out.
Result<Listing> readListing(const Plan& plan, Rows& rows, const CursorCodec& cursors);

}  // namespace postern
