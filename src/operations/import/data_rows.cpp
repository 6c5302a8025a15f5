#include <array>

#include "operations/import/csv_file.h"
#include "operations/import/spellings.h"

namespace postern {
namespace {

constexpr size_t kMostNotes = 20;

bool isFilled(const std::string& cell) { return !cell.empty(); }

void countLine(DataRows::Count& count, int64_t line) {
  if (count.lines++ == 0) count.first = line;
}

// ="007" is how exports stop a spreadsheet from dropping the zeros.
void tidyCell(std::string& cell) {
  cell = tidyText(cell);
  if (cell.size() > 2 && cell.starts_with("=\"") && cell.find('"', 2) == cell.size() - 1)
    cell = cell.substr(2, cell.size() - 3);
}

bool isTotalsLabel(const std::string& cell) {
  constexpr size_t kLongestLabel = 40;
  if (cell.size() > kLongestLabel || !contains(std::string_view("tsgTSG"), cell[0])) return false;
  const std::string lower = lowerAscii(cell);
  const std::string_view words = trim(std::string_view(lower).substr(0, lower.find_first_of(":(")));
  return contains(std::to_array<std::string_view>({"total", "totals", "grand total", "grand totals",
                                                   "subtotal", "sum", "summe", "gesamt"}),
                  words);
}

// Returns whether a cell is empty or a unit, such as "$" or "(hours)".
bool isUnit(const std::string& cell) {
  if (cell.find_first_of("0123456789") != std::string::npos) return false;
  const auto amount = splitNumber(cell + "1");
  return cell.empty() || (amount && !amount->currency.empty()) ||
         (cell.front() == '(' && cell.back() == ')');
}

// Returns whether two cells look like the halves of a number, as 1,234.50 gives without quotes.
bool splitsANumber(const std::string& left, const std::string& right) {
  const auto number = splitNumber(left);
  return number && number->digits.size() <= 3 && left.ends_with(number->digits) &&
         std::min(right.find_first_not_of("0123456789"), right.size()) == 3 &&
         (right.size() == 3 || right[3] == '.');
}

}  // namespace

DataRows::DataRows(std::unique_ptr<CsvFile> file, const CsvLayout& layout,
                   std::vector<size_t> key_cells)
    : file_(std::move(file)),
      layout_(layout),
      key_cells_(std::move(key_cells)),
      width_(layout.header.rend() -
             std::find_if(layout.header.rbegin(), layout.header.rend(), isFilled)) {}

Result<bool> DataRows::next(CsvRecord& record) {
  while (!are_held_data_) {
    ASSIGN_OR_RETURN(const bool found, file_->next(record));
    if (!found) {
      for (const CsvRecord& note : std::exchange(held_, {})) countLine(notes_, note.line);
      return false;
    }
    for (std::string& cell : record.cells) tidyCell(cell);
    const Kind kind = kindOf(record.cells);
    if (kind == Kind::Totals) countLine(totals_, record.line);
    if (kind == Kind::Units) countLine(units_, record.line);
    if (kind != Kind::MaybeNote) follows_gap_ = kind != Kind::Data;
    if (kind != Kind::Data && kind != Kind::MaybeNote) continue;
    has_begun_ = true;
    held_.push_back(std::move(record));
    are_held_data_ = kind == Kind::Data || held_.size() > kMostNotes;
  }
  record = std::move(held_.front());
  held_.pop_front();
  are_held_data_ = !held_.empty();
  RETURN_IF_ERROR(fit(record));
  return true;
}

DataRows::Kind DataRows::kindOf(const Strings& cells) const {
  const auto filled = std::count_if(cells.begin(), cells.end(), isFilled);
  if (filled == 0 || (width_ > 1 && cells == layout_.header)) return Kind::Blank;
  if (cells[0] == "```") return Kind::MaybeNote;
  if (width_ == 1) return Kind::Data;
  if (!has_begun_ && cells[0].empty() && std::all_of(cells.begin(), cells.end(), isUnit))
    return Kind::Units;
  const auto label = std::find_if(cells.begin(), cells.end(), isFilled);
  // A label that could also be a name counts as totals only below the table.
  if (isTotalsLabel(*label)) {
    if (holdsOnlyFigures(cells)) return Kind::Totals;
    if (key_cells_ == std::vector{size_t(label - cells.begin())}) return Kind::MaybeNote;
  }
  if (equalsIgnoringCase(std::string_view(*label).substr(0, 6), "total ") &&
      holdsOnlyFigures(cells))
    return Kind::MaybeNote;
  const bool is_prose = filled == 1 && contains(cells[0], ' ');
  return is_prose && (follows_gap_ || (cells.size() == 1 && width_ > 2)) ? Kind::MaybeNote
                                                                         : Kind::Data;
}

// Returns whether the row has a label, then only numbers, and no key. A donor called Total has a
// key.
bool DataRows::holdsOnlyFigures(const Strings& cells) const {
  const auto label = std::find_if(cells.begin(), cells.end(), isFilled);
  const auto is_other_key = [&](size_t cell) {
    return cell < cells.size() && isFilled(cells[cell]) && &cells[cell] != &*label;
  };
  const auto is_figure = [](const std::string& cell) {
    const auto number = splitNumber(cell);
    return cell.empty() || (number && (plainNumber(*number, '.') || plainNumber(*number, ',')));
  };
  return std::none_of(key_cells_.begin(), key_cells_.end(), is_other_key) &&
         std::all_of(label + 1, cells.end(), is_figure);
}

Status DataRows::fit(CsvRecord& record) {
  Strings& cells = record.cells;
  if (cells.size() < width_) countLine(short_rows_, record.line);
  auto odd = std::find_if(cells.begin() + ptrdiff_t(std::min(width_, cells.size())), cells.end(),
                          isFilled);
  if (odd != cells.end()) {
    return fail(Code::InvalidArgument,
                "{}, column {}: {} is beyond the header's {}. If a cell holds {}, put that cell in "
                "quotes; if this is a column, give it a name.",
                text().place(record.line), odd - cells.begin() + 1, inQuotes(*odd),
                counted(int64_t(width_), "column"), inQuotes(std::string(1, layout_.separator)));
  }
  if (cells.size() > layout_.header.size() && layout_.separator == ',')
    odd = std::adjacent_find(cells.begin(), cells.end(), splitsANumber);
  if (odd != cells.end()) {
    return fail(Code::InvalidArgument,
                "{}, column {}: the row has more cells than the header, and {},{} looks like one "
                "number. Put it in quotes, or take out the row's last comma.",
                text().place(record.line), odd - cells.begin() + 1, *odd, *(odd + 1));
  }
  cells.resize(width_);
  return {};
}

Strings DataRows::remarks() const {
  Strings remarks;
  for (const auto& [count, words] :
       {std::pair(totals_, "Skipped {} of totals, from line {}."),
        {units_, "Skipped {} of units, from line {}."},
        {notes_, "Skipped {} below the table, from line {}."},
        {short_rows_,
         "Took the missing cells for empty in {} shorter than the header, from line {}."}}) {
    if (count.lines > 0)
      remarks.push_back(
          fmt::format(fmt::runtime(words), counted(count.lines, "line"), count.first));
  }
  return remarks;
}

}  // namespace postern
