#include <boost/algorithm/hex.hpp>

#include "query/catalog/decimal.h"
#include "query/catalog/instant.h"
#include "sources/postgres/postgres_source.h"

namespace postern {
namespace {

using CellText = std::optional<std::string_view>;

// Rewrites "2024-03-31 18:00:00+02" as "2024-03-31T18:00:00+02:00".
void spellAsIso(std::string& moment) {
  constexpr size_t kDateLength = 10;
  if (moment.size() <= kDateLength || moment[kDateLength] != ' ') return;
  moment[kDateLength] = 'T';
  if (moment.find_first_of("+-", kDateLength) == moment.size() - 3) moment += ":00";
}

// Decodes the cells that are shown. The sort keys after them stay as text, which is how a cursor
// sends them back.
class TextRows : public Rows {
 public:
  Cell cell(size_t index) const final {
    const CellText text = textAt(index);
    if (!text) return Null{};
    if (index >= types_.size()) return *text;
    const Cell decoded = decodeCell(*text, types_[index], zone_, buffers_[index]);
    const auto* bytes = std::get_if<BlobView>(&decoded);
    return bytes != nullptr && contains(text_slices_, index) ? Cell(bytes->bytes) : decoded;
  }

  Rows& related(size_t include) override;

 protected:
  TextRows(const Selection& selection, bool has_order_cells, const TimeZone& zone);
  TextRows(const std::vector<Field>& outputs, const TimeZone& zone)
      : zone_(zone), buffers_(outputs.size()) {
    for (const Field& output : outputs) types_.push_back(output.type);
  }

  virtual CellText textAt(size_t index) const = 0;

 private:
  class Included;

  TimeZone zone_;
  std::vector<Type> types_;
  std::vector<size_t> text_slices_;  // The cells that are slices of text, and come as bytes.
  mutable Strings buffers_;
  size_t first_include_ = 0;
  std::vector<std::unique_ptr<TextRows>> includes_;
};

class TextRows::Included final : public TextRows {
 public:
  Included(const Selection& include, const TimeZone& zone) : TextRows(include, false, zone) {}

  void start(std::string_view json) {
    rows_ = parseJson(json);
    passed_ = 0;
  }

  Result<bool> next() override {
    if (!rows_)
      return fail({Code::Unavailable, "Related rows cannot be read.", rows_.error().message});
    return ++passed_ <= rows_->size();
  }

 private:
  CellText textAt(size_t index) const override {
    const Json& cell = rows_->at(passed_ - 1).at(index);
    return cell.is_null() ? CellText() : cell.get_ref<const std::string&>();
  }

  Result<Json> rows_;
  size_t passed_ = 0;
};

TextRows::TextRows(const Selection& selection, bool has_order_cells, const TimeZone& zone)
    : zone_(zone),
      buffers_(selection.columns.size()),
      first_include_(selection.columns.size() + (has_order_cells ? selection.order.size() : 0)) {
  types_.reserve(selection.columns.size());
  for (const Column& shown : selection.columns) {
    const bool is_slice = shown.form == Column::Form::Slice;
    if (is_slice && shown.field->type != Type::Blob) text_slices_.push_back(types_.size());
    types_.push_back(is_slice                           ? Type::Blob
                     : shown.form == Column::Form::Size ? Type::Integer
                     : shown.mask == Mask::None         ? shown.field->type
                                                        : Type::Text);
  }
  for (const Selection& include : selection.includes)
    includes_.push_back(std::make_unique<Included>(include, zone));
}

Rows& TextRows::related(size_t include) {
  auto& rows = static_cast<Included&>(*includes_.at(include));
  rows.start(textAt(first_include_ + include).value_or("[]"));
  return rows;
}

class ResultRows : public TextRows {
 public:
  ResultRows(const Selection& selection, const PgResult& result, const TimeZone& zone)
      : TextRows(selection, true, zone), result_(result) {}
  ResultRows(const std::vector<Field>& outputs, const PgResult& result, const TimeZone& zone)
      : TextRows(outputs, zone), result_(result) {}

  Result<bool> next() override { return ++passed_ <= result_.size(); }
  bool endsEarly() const override { return result_.isCut() && passed_ == result_.size(); }

 private:
  CellText textAt(size_t index) const override { return result_.cell(passed_ - 1, index); }

  const PgResult& result_;
  size_t passed_ = 0;
};

class NamedQueryRows final : public ResultRows {
 public:
  NamedQueryRows(const NamedQuery& named_query, std::span<const PgResult> results,
                 const TimeZone& zone)
      : ResultRows(std::vector<Field>(named_query.probes.size(), {.type = Type::Integer}),
                   results[0], zone) {
    for (size_t i = 0; i < named_query.parts.size(); ++i)
      parts_.push_back(
          std::make_unique<ResultRows>(named_query.parts[i].result->fields, results[i + 1], zone));
  }

  Rows& related(size_t part) override { return *parts_.at(part); }

 private:
  std::vector<std::unique_ptr<ResultRows>> parts_;
};

}  // namespace

// Text that is no value of the type, such as "NaN" or a sum past 64 bits, stays text.
Cell decodeCell(std::string_view text, Type type, const TimeZone& zone, std::string& buffer) {
  switch (type) {
    case Type::Integer:
      if (const auto integer = parseInteger(text)) return *integer;
      if (text.find('.') == std::string_view::npos) return text;
      [[fallthrough]];  // It is an average of integers.
    case Type::Real:
      return isNumberText(text) ? viewOf(numberFromText(text)) : text;
    case Type::Boolean:
      if (text == "t" || text == "true") return int64_t{1};
      return text == "f" || text == "false" ? Cell(int64_t{0}) : text;
    case Type::DateTime:
      if (const auto moment = momentOf(text); moment && moment->localIn(zone) != moment->written)
        return std::string_view(buffer = formatInZone(*moment, zone));
      spellAsIso(buffer = text);
      return std::string_view(buffer);
    case Type::Blob:
      if (!text.starts_with("\\x") || text.size() % 2 != 0 ||
          text.find_first_not_of("0123456789abcdef", 2) != std::string_view::npos) {
        return text;
      }
      buffer.clear();
      boost::algorithm::unhex(text.begin() + 2, text.end(), std::back_inserter(buffer));
      return BlobView{buffer};
    default:
      return text;
  }
}

Status readPostgresRows(const Plan& plan, std::span<const PgResult> results,
                        const RowReader& reader) {
  const TimeZone& zone = plan.settings().time_zone;
  if (plan.namedQuery() != nullptr) {
    NamedQueryRows rows(*plan.namedQuery(), results, zone);
    return reader(rows);
  }
  ResultRows rows = plan.selection() != nullptr
                        ? ResultRows(*plan.selection(), results[0], zone)
                        : ResultRows(plan.aggregation()->outputs, results[0], zone);
  return reader(rows);
}

}  // namespace postern
