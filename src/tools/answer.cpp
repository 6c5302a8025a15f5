#include "tools/answer.h"

#include <span>

#include "tools/row_writer.h"

namespace postern {
namespace {

constexpr size_t kUsualAnswerBytes = 1000;

void copyPlace(const Rows& rows, size_t first_cell, std::vector<Value>& place) {
  for (size_t i = 0; i < place.size(); ++i) place[i] = copyOf(rows.cell(first_cell + i));
}

// Returns the cursor to the remaining rows, or the reason why there can be none.
tl::expected<std::string, std::string_view> cursorAfter(const Plan& plan, const ListedRows& listed,
                                                        const CursorCodec& cursors) {
  const Selection* selection = plan.selection();
  if (selection != nullptr && !selection->can_page)
    return tl::make_unexpected("this entity has no key to page by");
  if (listed.is_tied) return tl::make_unexpected("its key does not tell rows apart");
  if (auto cursor = cursors.encode(listed.last_place, plan.cursorContext()))
    return std::move(*cursor);
  return tl::make_unexpected("the sort values are too long to page by");
}

bool isNullOrZero(const Cell& cell) {
  const auto* integer = std::get_if<int64_t>(&cell);
  return std::holds_alternative<Null>(cell) || (integer != nullptr && *integer == 0);
}

// Notes each field that is sorted or grouped without its collation, since the result may differ
// from the application's.
void noteMissingCollations(const Plan& plan, Strings& notes) {
  const auto check = [&](const Operand& operand) {
    if (!operand.field->lacksCollation()) return;
    std::string note =
        fmt::format("{} is compared byte by byte, since only the application has its collation {}.",
                    operand.field->name, inQuotes(operand.field->collation()));
    if (!contains(notes, note)) notes.push_back(std::move(note));
  };
  if (const Selection* selection = plan.selection()) {
    for (const OrderTerm& term : selection->order) {
      if (!term.breaksTies()) check(term.operand);
    }
    return;
  }
  for (size_t i = 0; i < plan.aggregation()->outputs.size(); ++i) {
    if (const Operand* stored = plan.aggregation()->storedOperand(i)) check(*stored);
  }
}

}  // namespace

void Answer::add(std::string_view name, const Json& value) {
  json.back() = ',';
  appendJsonString(json, name);
  json.append(":").append(toJson(value)).append("}");
}

Result<ListedRows> listRows(Rows& rows, RowWriter& writer, int64_t limit, size_t first_order_cell,
                            size_t order_cells) {
  ListedRows listed;
  for (;; ++listed.count) {
    ASSIGN_OR_RETURN(listed.has_more, rows.next());
    if (!listed.has_more || listed.count == limit || rows.endsEarly()) break;
    ASSIGN_OR_RETURN(const bool fits, writer.append(rows));
    if (!fits) break;
    for (size_t i = 0; listed.count == 0 && !listed.has_values && i < first_order_cell; ++i)
      listed.has_values = !isNullOrZero(rows.cell(i));
    listed.last_place.resize(order_cells);
    copyPlace(rows, first_order_cell, listed.last_place);
  }
  if (!listed.has_more) return listed;
  std::vector<Value> next_place(order_cells);
  copyPlace(rows, first_order_cell, next_place);
  listed.is_tied = listed.last_place == next_place;
  return listed;
}

Result<Listing> readListing(const Plan& plan, Rows& rows, const CursorCodec& cursors) {
  Listing listing;
  Answer& answer = listing.page;
  Strings& notes = listing.notes;
  answer.json.reserve(kUsualAnswerBytes);
  answer.json += R"({"rows":[)";
  RowWriter writer(plan, answer.json);
  const Selection* selection = plan.selection();
  ASSIGN_OR_RETURN(
      const ListedRows listed,
      selection != nullptr
          ? listRows(rows, writer, plan.limit(), selection->columns.size(), selection->order.size())
          : listRows(rows, writer, plan.limit(), plan.aggregation()->outputs.size(),
                     plan.aggregation()->order.size()));
  answer.json += ']';
  answer.rows = writer.rowsWritten();
  const std::span<const GroupKey> groups =
      selection != nullptr ? std::span<const GroupKey>() : plan.aggregation()->groups;
  listing.found_nothing =
      listed.count == 0 || (selection == nullptr && groups.empty() && !listed.has_values);

  if (listed.has_more) {
    if (const auto cursor = cursorAfter(plan, listed, cursors)) {
      answer.json += fmt::format(R"(,"next_cursor":"{}")", *cursor);
      if (listed.count < plan.limit())
        notes.emplace_back(
            "The reply is full. Pass next_cursor as cursor for the rest, or ask for fewer fields.");
    } else {
      answer.json += R"(,"truncated":true)";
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
  if (writer.omissions().blobs) {
    notes.emplace_back(
        "A BLOB shows only its size in bytes. To read it, query its row with that field in "
        "fields.");
  }
  noteMissingCollations(plan, notes);
  answer.json += '}';
  if (std::ranges::any_of(groups, [](const GroupKey& group) { return group.bucket.has_value(); }))
    answer.add("time_zone", plan.settings().time_zone.name());
  return listing;
}

}  // namespace postern
