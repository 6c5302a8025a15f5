#include "tools/page.h"

#include "tools/row_writer.h"

namespace postern {
namespace {

constexpr size_t kUsualPage = 1000;

void copyPlace(const Rows& rows, size_t first_cell, std::vector<Value>& place) {
  for (size_t i = 0; i < place.size(); ++i) place[i] = copyOf(rows.cell(first_cell + i));
}

// The cursor to the rows that are left; otherwise why there can be none.
tl::expected<std::string, std::string_view> cursorAfter(const Plan& plan, const Listed& listed,
                                                        const CursorCodec& cursors) {
  const Selection* selection = plan.selection();
  if (selection != nullptr && !selection->can_page)
    return tl::make_unexpected("this entity has no key to page by");
  if (listed.is_tied) return tl::make_unexpected("its key does not tell rows apart");
  if (auto cursor = cursors.encode(listed.last_place, plan.cursorContext()))
    return std::move(*cursor);
  return tl::make_unexpected("the sort values are too long to page by");
}

}  // namespace

Result<Listed> listRows(Rows& rows, RowWriter& writer, int64_t limit, size_t first_order_cell,
                        size_t order_cells) {
  Listed listed;
  for (;; ++listed.count) {
    ASSIGN_OR_RETURN(listed.has_more, rows.next());
    if (!listed.has_more || listed.count == limit || rows.endsEarly()) break;
    ASSIGN_OR_RETURN(const bool fits, writer.append(rows));
    if (!fits) break;
    listed.last_place.resize(order_cells);
    copyPlace(rows, first_order_cell, listed.last_place);
  }
  if (!listed.has_more) return listed;
  std::vector<Value> next_place(order_cells);
  copyPlace(rows, first_order_cell, next_place);
  listed.is_tied = listed.last_place == next_place;
  return listed;
}

Result<Page> readPage(const Plan& plan, Rows& rows, const CursorCodec& cursors, size_t from_byte) {
  Page page;
  page.json.reserve(kUsualPage);
  page.json += R"({"rows":[)";
  RowWriter writer(plan, from_byte, page.json);
  const Selection* selection = plan.selection();
  ASSIGN_OR_RETURN(
      const Listed listed,
      selection != nullptr
          ? listRows(rows, writer, plan.limit(), selection->columns.size(), selection->order.size())
          : listRows(rows, writer, plan.limit(), plan.aggregation()->outputs.size(),
                     plan.aggregation()->order.size()));
  page.json += ']';
  page.rows = writer.rowsWritten();

  Strings notes;
  if (listed.has_more) {
    if (const auto cursor = cursorAfter(plan, listed, cursors)) {
      page.json += fmt::format(R"(,"next_cursor":"{}")", *cursor);
      if (listed.count < plan.limit())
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
