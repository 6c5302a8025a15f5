#include "tools/page.h"

#include "tools/row_writer.h"

namespace postern {
namespace {

std::vector<Value> placeOf(const Plan& plan, const Rows& rows) {
  const Selection* selection = plan.selection();
  const size_t first =
      selection != nullptr ? selection->columns.size() : plan.aggregation()->outputs.size();
  std::vector<Value> place(selection != nullptr ? selection->order.size()
                                                : plan.aggregation()->order.size());
  for (size_t i = 0; i < place.size(); ++i) place[i] = copyOf(rows.cell(first + i));
  return place;
}

// The cursor to the row on which `rows` stands; otherwise why there can be none.
tl::expected<std::string, std::string_view> cursorAfter(const Plan& plan,
                                                        const std::vector<Value>& last_place,
                                                        const Rows& rows,
                                                        const CursorCodec& cursors) {
  const Selection* selection = plan.selection();
  if (selection != nullptr && !selection->can_page)
    return tl::make_unexpected("this entity has no key to page by");
  if (last_place == placeOf(plan, rows))
    return tl::make_unexpected("its key does not tell rows apart");
  if (auto cursor = cursors.encode(last_place, plan.cursorContext())) return std::move(*cursor);
  return tl::make_unexpected("the sort values are too long to page by");
}

}  // namespace

Result<Page> readPage(const Plan& plan, Rows& rows, const CursorCodec& cursors, size_t from_byte) {
  Page page{R"({"rows":[)"};
  RowWriter writer(plan, from_byte, page.json);
  std::vector<Value> last_place;
  int64_t count = 0;
  bool more = false;
  for (;; ++count) {
    ASSIGN_OR_RETURN(more, rows.next());
    if (!more || count == plan.limit() || rows.endsEarly()) break;
    ASSIGN_OR_RETURN(const bool fits, writer.append(rows));
    if (!fits) break;
    last_place = placeOf(plan, rows);
  }
  page.json += ']';
  page.rows = writer.rowsWritten();

  Strings notes;
  if (more) {
    if (const auto cursor = cursorAfter(plan, last_place, rows, cursors)) {
      page.json += fmt::format(R"(,"next_cursor":"{}")", *cursor);
      if (count < plan.limit())
        notes.emplace_back(
            "The reply is full. Pass next_cursor as cursor for the rest, or ask for fewer fields.");
    } else {
      page.json += R"(,"truncated":true)";
      notes.push_back(
          fmt::format("More rows remain, but {}. Narrow the request with where.", cursor.error()));
    }
  }
  if (writer.omissions().values) {
    notes.emplace_back(
        "A value with next_byte is only a part. To read on, query its row with that field alone in "
        "fields, and from_byte set to next_byte.");
  }
  if (writer.omissions().related) {
    notes.emplace_back(
        "The relations named in $more have more rows. Query that entity itself for them all.");
  }
  if (!notes.empty()) {
    page.json += R"(,"note":)";
    appendJsonString(page.json, join(notes, " "));
  }
  page.json += '}';
  return page;
}

}  // namespace postern
