#include "tools/row_writer.h"

#include "query/catalog/wire_value.h"

namespace postern {
namespace {

constexpr size_t kShortestPart = 64;

// Reads the size that a Measured column gives. A UTF-16 database puts zeros between the digits.
size_t countIn(std::string_view digits) {
  size_t count = 0;
  for (const char digit : digits) {
    if (digit != '\0') count = count * 10 + size_t(digit - '0');
  }
  return count;
}

}  // namespace

RowWriter::RowWriter(const Plan& plan, std::string& out)
    : out_(out), end_(out.size() + size_t(plan.limits().reply_bytes) - 2) {
  if (const Selection* selection = plan.selection()) {
    shape_ = shapeOf(*selection);
    return;
  }
  for (const Field& field : plan.aggregation()->outputs)
    addMember(shape_, field, shape_.members.size(), nullptr);
}

RowWriter::RowWriter(const std::vector<Field>& fields, size_t budget, std::string& out)
    : out_(out), end_(out.size() + budget) {
  for (const Field& field : fields) addMember(shape_, field, shape_.members.size(), nullptr);
}

void RowWriter::addMember(Shape& shape, const Field& field, size_t cell, const Column* column) {
  std::string lead;
  appendJsonString(lead, field.name);
  lead += ':';
  shape.members.push_back({std::move(lead), &field, cell, column});
}

RowWriter::Shape RowWriter::shapeOf(const Selection& selection) {
  Shape shape{.relation = selection.relation};
  shape.members.reserve(selection.columns.size());
  for (size_t i = 0; i < selection.columns.size(); ++i) {
    const Column& column = selection.columns[i];
    if (column.form != Column::Form::Size) addMember(shape, *column.field, i, &column);
  }
  for (const Selection& include : selection.includes) shape.includes.push_back(shapeOf(include));
  return shape;
}

Result<bool> RowWriter::append(Rows& rows) {
  const size_t start = out_.size();
  const Progress before = progress_;
  is_first_row_ = before.rows == 0;
  longest_value_ = SIZE_MAX;
  most_related_ = Plan::kMostRelated;
  while (true) {
    if (before.rows > 0) out_ += ',';
    ASSIGN_OR_RETURN(const bool fits, writeRow(shape_, rows));
    if (fits) return true;
    out_.resize(start);
    progress_ = before;
    if (before.rows > 0) return false;
    if (longest_value_ == kShortestPart && most_related_ == 0) {
      return fail(Code::OverLimit,
                  "One row is too wide for a reply. Ask for fewer fields, or include less.");
    }
    longest_value_ = std::max(std::min(longest_value_, end_ - start) * 2 / 3, kShortestPart);
    most_related_ = most_related_ * 2 / 3;
  }
}

Result<bool> RowWriter::writeRow(const Shape& shape, Rows& rows) {
  ++progress_.rows;
  out_ += '{';
  for (const Member& member : shape.members) {
    const Cell cell = rows.cell(member.cell);
    if (member.field->ruled && std::holds_alternative<Null>(cell)) continue;
    if (out_.back() != '{') out_ += ',';
    out_ += member.lead;
    ASSIGN_OR_RETURN(const bool fits, writeValue(member, cell, rows));
    if (!fits) return false;
  }
  Strings unfinished;
  for (size_t i = 0; i < shape.includes.size(); ++i) {
    ASSIGN_OR_RETURN(const bool fits, writeRelated(shape.includes[i], rows.related(i), unfinished));
    if (!fits) return false;
  }
  if (!unfinished.empty()) {
    out_ += R"(,"$more":)" + toJson(unfinished);
    progress_.omissions.related = true;
  }
  out_ += '}';
  return out_.size() <= end_;
}

Result<bool> RowWriter::writeRelated(const Shape& shape, Rows& rows, Strings& unfinished) {
  if (out_.back() != '{') out_ += ',';
  appendJsonString(out_, shape.relation->name);
  if (!shape.relation->many) {
    ASSIGN_OR_RETURN(const bool found, rows.next());
    out_ += found ? ":" : ":null";
    return found ? writeRow(shape, rows) : true;
  }
  out_ += ":[";
  for (int64_t count = 0;; ++count) {
    ASSIGN_OR_RETURN(const bool found, rows.next());
    if (found && count == most_related_) unfinished.push_back(shape.relation->name);
    if (!found || count == most_related_) break;
    if (count > 0) out_ += ',';
    ASSIGN_OR_RETURN(const bool fits, writeRow(shape, rows));
    if (!fits) return false;
  }
  out_ += ']';
  return true;
}

Result<bool> RowWriter::writeValue(const Member& member, const Cell& cell, const Rows& rows) {
  using Form = Column::Form;
  const auto* text = std::get_if<std::string_view>(&cell);
  const auto* blob = std::get_if<BlobView>(&cell);
  if (text == nullptr && blob == nullptr) {
    appendCellJson(out_, cell, *member.field);
    return true;
  }
  const Column* column = member.column;
  const Form form = column != nullptr ? column->form : Form::Whole;
  std::string_view rest = text != nullptr ? *text : blob->bytes;
  const size_t size =
      form == Form::Slice ? size_t(std::get<int64_t>(rows.cell(member.cell - 1))) : rest.size();
  if (blob != nullptr && column != nullptr && column->withholds_bytes) {
    out_ += fmt::format(R"({{"bytes":{}}})", form == Form::Measured ? countIn(rest) : size);
    progress_.omissions.blobs = true;
    return true;
  }
  if ((form == Form::Start || form == Form::Measured) && size > column->most_bytes) {
    if (!is_first_row_) return false;
    return fail(Code::OverLimit, "A value is too large to read. Leave it out of fields.");
  }
  const size_t from = column != nullptr ? std::min(column->first_byte, size) : 0;
  if (form != Form::Slice) rest.remove_prefix(from);
  const std::string_view part = utf8Prefix(rest, longest_value_);
  if (out_.size() + part.size() > end_) return false;
  if (part.size() == size) {
    appendCellJson(out_, cell, *member.field);
    return true;
  }
  out_ += R"({"part":)";
  appendCellJson(out_, text != nullptr ? Cell(part) : Cell(BlobView{part}), Field());
  if (column != nullptr || size <= Plan::kLongestResult)
    out_ += fmt::format(R"(,"bytes":{})", size);
  if (from + part.size() < size) {
    out_ += fmt::format(R"(,"next_byte":{})", from + part.size());
    progress_.omissions.values = true;
  }
  out_ += '}';
  return true;
}

}  // namespace postern
