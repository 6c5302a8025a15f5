#pragma once

#include <string>

#include "query/plan/cursor.h"
#include "query/plan/planner.h"
#include "sources/source.h"
#include "tools/row_writer.h"
#include "tools/toolbox.h"

namespace postern {

/// One answer of a tool.
struct Answer {
  std::string json;
  int64_t rows = 0;  ///< The number of records in it, including related ones.

  /// Adds a member to the object in `json`, which must not be empty.
  void add(std::string_view name, const Json& value);
};

/// The answer to a query or an aggregate, before its notes are joined into it.
struct Listing {
  Answer page;
  Strings notes;
  bool found_nothing = false;  ///< It has no row, or only the totals of no rows.
};

/// What listRows wrote, and where the next page would start.
struct ListedRows {
  int64_t count = 0;
  bool has_more = false;
  bool is_tied = false;           ///< The next row sorts level with the last one written.
  bool has_values = false;        ///< Some cell of the first row is neither null nor zero.
  std::vector<Value> last_place;  ///< The values by which the last row written is sorted.
};

/// Writes up to `limit` rows, while they fit.
Result<ListedRows> listRows(Rows& rows, RowWriter& writer, int64_t limit, size_t first_order_cell,
                            size_t order_cells);

/// Reads as many of the plan's rows as its limit and the reply budget allow. The notes say how to
/// get whatever was left out.
Result<Listing> readListing(const Plan& plan, Rows& rows, const CursorCodec& cursors);

/// Reads the answer of a named tool. Each result keeps within its limit and its share of the reply
/// budget, and a note says what was left out or is missing.
Result<Answer> readNamedQuery(const Plan& plan, Rows& rows, const CursorCodec& cursors);

/// Adds notes about what could make the first page of a query or an aggregate mislead: stored
/// values that cannot be read, and rows that were missed only by letter case. If a search for these
/// fails or is slow, the answer only gains a note. The arguments must outlive the coroutine.
Async<void> addFollowUpNotes(Source& source, const Planner& planner, const Plan& plan,
                             Listing& listing);

/// Returns the answer of `describe`, within the reply budget. It reads no source.
Result<Answer> describe(const Tool& tool, const Json& json_arguments,
                        const PublicationPtr& publication, const Caller& caller,
                        const CursorCodec& cursors);

/// Returns the answer of `help`, `whoami` or `auth_status`.
Json answerAboutSelf(const NamedTool& tool, const Publication& publication, const Caller& caller,
                     const Toolbox& toolbox);

/// Returns the answer of a tool with panels as Markdown. Some clients show nothing else, so it
/// holds every value, cursor and notice, unrounded. Text from records cannot become markup or leave
/// its cell.
std::string readableAnswer(const NamedTool& tool, const std::string& answer_json);

}  // namespace postern
