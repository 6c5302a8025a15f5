#include "tools/row_writer.h"

#include "catalog/wire_value.h"

namespace postern {
namespace {

constexpr size_t kShortestPart = 64;

}  // namespace

RowWriter::RowWriter(const Plan& plan, size_t from_byte, std::string& out)
    : out_(out), end_(out.size() + size_t(plan.limits().reply_bytes) - 2), from_byte_(from_byte) {
  if (const Selection* selection = plan.selection()) {
    shape_ = shapeOf(*selection);
  } else {
    for (const Field& field : plan.aggregation()->outputs) addCell(shape_, field);
  }
}

RowWriter::RowWriter(const std::vector<Field>& fields, size_t budget, std::string& out)
    : out_(out), end_(out.size() + budget), from_byte_(0) {
  for (const Field& field : fields) addCell(shape_, field);
}

void RowWriter::addCell(Shape& shape, const Field& field) {
  std::string& lead = shape.cells.emplace_back(std::string(), &field).first;
  appendJsonString(lead, field.name);
  lead += ':';
}

RowWriter::Shape RowWriter::shapeOf(const Selection& selection) {
  Shape shape{.relation = selection.relation};
  shape.cells.reserve(selection.columns.size());
  for (const Column& column : selection.columns) addCell(shape, *column.field);
  for (const Selection& include : selection.includes) shape.includes.push_back(shapeOf(include));
  return shape;
}

Result<bool> RowWriter::append(Rows& rows) {
  const size_t start = out_.size();
  const Progress before = progress_;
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
  for (size_t i = 0; i < shape.cells.size(); ++i) {
    const auto& [lead, field] = shape.cells[i];
    const Cell cell = rows.cell(i);
    if (field->ruled && std::holds_alternative<Null>(cell)) continue;
    if (out_.back() != '{') out_ += ',';
    out_ += lead;
    if (!writeCell(cell, *field)) return false;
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

bool RowWriter::writeCell(const Cell& cell, const Field& field) {
  const auto* text = std::get_if<std::string_view>(&cell);
  const auto* blob = std::get_if<BlobView>(&cell);
  const std::string_view whole = text != nullptr   ? *text
                                 : blob != nullptr ? blob->bytes
                                                   : std::string_view();
  const size_t from = std::min(from_byte_, whole.size());
  const std::string_view part = utf8Prefix(whole.substr(from), longest_value_);
  if (out_.size() + part.size() > end_) return false;
  if (part.size() == whole.size()) {
    appendCellJson(out_, cell, field);
    return true;
  }
  out_ += R"({"part":)";
  appendCellJson(out_, text != nullptr ? Cell(part) : Cell(BlobView{part}), Field());
  out_ += fmt::format(R"(,"bytes":{})", whole.size());
  if (from + part.size() < whole.size()) {
    out_ += fmt::format(R"(,"next_byte":{})", from + part.size());
    progress_.omissions.values = true;
  }
  out_ += '}';
  return true;
}

}  // namespace postern
