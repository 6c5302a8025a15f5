#include "operations/import/import.h"

#include <cmath>

#include "operations/import/column_map.h"
#include "operations/import/csv_file.h"
#include "operations/import/loader.h"

namespace postern {
namespace {

constexpr int64_t kRowsBetweenProgress = 1024;

class Importer {
 public:
  Importer(const ImportContext& context, const ImportRequest& request, Destination& destination)
      : context_(context),
        request_(request),
        destination_(destination),
        table_(*destination.table) {}

  Result<LoadTally> run() {
    RETURN_IF_ERROR(readHeader());
    RETURN_IF_ERROR(chooseMatch());
    makeReaders();
    std::vector<LoadColumn> columns;
    columns.reserve(assigned_.size() + 1);
    for (const auto& [cell, field] : assigned_) columns.push_back({field, layout_.header[cell]});
    if (made_key_ != nullptr) columns.push_back({.field = made_key_, .is_for_new = true});
    Loader loader(context_, destination_, std::move(columns), match_,
                  [this](int64_t line) { return place(line); });
    RETURN_IF_ERROR(loader.start());
    RETURN_IF_ERROR(readRows(loader));
    return loader.finish();
  }

 private:
  std::string place(int64_t line) const {
    return fmt::format("{}, line {}", request_.file.string(), line);
  }

  Status readHeader() {
    ASSIGN_OR_RETURN(const ColumnMap map, ColumnMap::make(destination_, request_.maps));
    ASSIGN_OR_RETURN(layout_,
                     findCsvLayout(request_.file, request_.encoding,
                                   [&](const std::string& heading) { return map.knows(heading); }));
    for (std::string& heading : layout_.header) heading = tidyText(heading);
    auto assigned = map.assign(layout_.header, context_);
    if (!assigned) {
      return fail(assigned.error().code, "{}: {}", place(layout_.header_line),
                  assigned.error().message);
    }
    assigned_ = std::move(*assigned);
    ASSIGN_OR_RETURN(choice_, RowChoice::make(request_.only, layout_.header));
    if (layout_.title_lines > 0) {
      context_.notice(fmt::format("Skipped {} above the header, which is line {}.",
                                  counted(layout_.title_lines, "line"), layout_.header_line));
    }
    return {};
  }

  // Returns those of the fields that nothing fills.
  Strings unfilled(Strings fields) const {
    for (const auto& [cell, field] : assigned_) std::erase(fields, field->name);
    for (const std::string& field : destination_.tenant_fields) std::erase(fields, field);
    return fields;
  }

  Status chooseMatch() {
    const Strings missing = unfilled(table_.key);
    if (missing.empty()) match_ = table_.key;
    if (!missing.empty() && !destination_.makesKeys()) {
      const Field& key = *table_.field(missing[0]);
      const bool can_make = missing.size() == 1 && newKey(key);
      if (!can_make || !request_.makes_keys) {
        return fail(Code::InvalidArgument,
                    "{0}: no column fills {1}, the key of {2}. Name the one that identifies a row, "
                    "with --map COLUMN={1}.{3}",
                    place(layout_.header_line), key.name, table_.name,
                    can_make ? " If none does, --new-keys makes them up." : "");
      }
      made_key_ = &key;
    }
    for (const Strings& unique : table_.unique) {
      if (!match_.empty() || unique.empty() || !unfilled(unique).empty()) continue;
      match_ = unique;
      context_.notice(
          fmt::format("The file has no key, so rows are recognised by {}.", join(match_, " and ")));
    }
    if (match_.empty()) {
      context_.notice(
          "The file has no key, so every row is added. Importing it again would add them again.");
    }
    for (const auto& [cell, field] : assigned_) {
      if (contains(match_, field->name) && !contains(destination_.tenant_fields, field->name))
        key_cells_.push_back(cell);
    }
    return {};
  }

  void makeReaders() {
    const std::chrono::year_month_day today(
        std::chrono::floor<std::chrono::days>(systemClock().now()));
    const ColumnReader::Setting setting{destination_.loading, layout_.separator, int(today.year()),
                                        request_.dates, request_.numbers};
    for (const auto& [cell, field] : assigned_) {
      Field stored = *field;
      if (destination_.facts.columns.at(field->name).holds_json) stored.type = Type::Document;
      readers_.emplace_back(std::move(stored), setting);
    }
  }

  Result<std::unique_ptr<DataRows>> openRows() const {
    ASSIGN_OR_RETURN(auto file, CsvFile::open(request_.file, request_.encoding, layout_));
    return std::make_unique<DataRows>(std::move(file), layout_, key_cells_);
  }

  Status readRows(Loader& loader) {
    ASSIGN_OR_RETURN(const auto rows, openRows());
    CsvRecord record;
    int64_t left_out = 0;
    for (int64_t count = 0;; ++count) {
      if (count % kRowsBetweenProgress == 0) context_.progress("Reading", rows->text().fraction());
      ASSIGN_OR_RETURN(const bool found, rows->next(record));
      if (!found) break;
      if (!choice_.admits(record.cells)) {
        ++left_out;
        continue;
      }
      std::vector<Value> values(assigned_.size());
      for (size_t column = 0; column < values.size(); ++column) {
        ASSIGN_OR_RETURN(values[column], readCell(record, column));
      }
      if (match_.empty()) watchForTotals(values, record.line);
      if (made_key_ != nullptr) values.emplace_back(newKey(*made_key_).value_or(""));
      RETURN_IF_ERROR(loader.add(record.line, std::move(values)));
    }
    if (totals_line_ > 0) {
      return fail(Code::InvalidArgument,
                  "{}: this last row holds only the sum of those above. If it is their total, take "
                  "it out; if it is a record, move it up.",
                  place(totals_line_));
    }
    if (left_out > 0)
      context_.notice(fmt::format("Skipped {} that --only leaves out.", counted(left_out, "row")));
    for (const std::string& remark : rows->remarks()) context_.notice(remark);
    for (size_t column = 0; column < readers_.size(); ++column) {
      for (const std::string& remark : readers_[column].remarks())
        context_.notice(fmt::format("Column {}: {}", headingOf(column), remark));
    }
    return {};
  }

  // Without a key column, a row of totals that has no label would pass for a record. So this notes
  // whether the latest row holds only the sums of those above it.
  void watchForTotals(const std::vector<Value>& values, int64_t line) {
    constexpr double kTolerance = 0.005;
    sums_.resize(values.size());
    bool has_sum = false;
    bool has_gap = false;
    bool has_words = false;
    for (size_t column = 0; column < values.size(); ++column) {
      const bool is_empty = std::holds_alternative<Null>(values[column]);
      if (!assigned_[column].field->isNumeric()) {
        (is_empty ? has_gap : has_words) = true;
      } else if (!is_empty) {
        const double number = std::strtod(loadedText(values[column]).c_str(), nullptr);
        has_sum |= number != 0 && std::abs(number - sums_[column]) < kTolerance;
        sums_[column] += number;
      }
    }
    totals_line_ = has_sum && has_gap && !has_words ? line : 0;
  }

  std::string headingOf(size_t column) const {
    return inQuotes(layout_.header[assigned_[column].cell]);
  }

  Result<Value> readCell(const CsvRecord& record, size_t column) {
    ColumnReader& reader = readers_[column];
    const size_t cell = assigned_[column].cell;
    const std::string& text = record.cells[cell];
    Result<Value> value = reader.read(text, record.line);
    if (!value && value.error().code == Code::Conflict) {
      ASSIGN_OR_RETURN(const bool is_known, searchForConvention(column));
      if (is_known || reader.assumeConvention(text)) value = reader.read(text, record.line);
    }
    if (value && std::holds_alternative<Null>(*value) && contains(key_cells_, cell)) {
      value = fail(Code::InvalidArgument,
                   "the key is empty. Fill it in or, if this is no record but units or totals, "
                   "take the line out.");
    }
    if (value) return value;
    return fail(Code::InvalidArgument, "{}, column {}: {}", place(record.line), headingOf(column),
                value.error().message);
  }

  // Reads the file again, as far as the first cell of the column that can be read only one way.
  // Returns whether there is one.
  Result<bool> searchForConvention(size_t column) {
    ASSIGN_OR_RETURN(const auto rows, openRows());
    for (CsvRecord record;;) {
      ASSIGN_OR_RETURN(const bool found, rows->next(record));
      if (!found) return false;
      if (readers_[column].learnFrom(record.cells[assigned_[column].cell], record.line))
        return true;
    }
  }

  const ImportContext& context_;
  const ImportRequest& request_;
  Destination& destination_;
  const Entity& table_;
  CsvLayout layout_;
  std::vector<ColumnMap::Assignment> assigned_;
  std::vector<ColumnReader> readers_;  // One for each of assigned_.
  RowChoice choice_;
  Strings match_;
  std::vector<size_t> key_cells_;
  const Field* made_key_ = nullptr;
  std::vector<double> sums_;
  int64_t totals_line_ = 0;  // The line of the latest row, if that looks like totals.
};

}  // namespace

Result<LoadTally> importCsv(const ImportContext& context, const ImportRequest& request) {
  ASSIGN_OR_RETURN(Destination destination, openDestination(context, request.entity));
  ASSIGN_OR_RETURN(const LoadTally tally, Importer(context, request, destination).run());
  RETURN_IF_ERROR(destination.database->commit());
  return tally;
}

}  // namespace postern
