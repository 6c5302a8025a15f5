#include "operations/import/csv_file.h"

#include <set>

#include <csv.h>

namespace postern {

// Feeds libcsv one line at a time, so that records have line numbers.
class RecordParser {
 public:
  enum class State { Complete, Open, Broken };

  explicit RecordParser(char separator) : separator_(separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    csv_set_space_func(&parser_, [](unsigned char c) { return int(c == ' '); });
    csv_set_blk_size(&parser_, 64 << 10);
  }
  RecordParser(const RecordParser&) = delete;
  ~RecordParser() { csv_free(&parser_); }

  State feed(std::string_view line, Strings& cells) {
    if (!is_open_) cells.clear();
    if (!is_open_ && line.find_first_not_of(' ') == std::string_view::npos) return State::Complete;
    // A stray quote, as in 5" nail, does no harm in a line that quotes nothing. Elsewhere it would
    // run cells or rows together.
    csv_set_opts(&parser_, is_open_ || quotesACell(line) ? CSV_STRICT : 0);
    cells_ = &cells;
    is_open_ = true;
    for (const std::string_view part : {line, std::string_view("\n")}) {
      if (csv_parse(&parser_, part.data(), part.size(), takeCell, endRecord, this) != part.size())
        return State::Broken;
    }
    return is_open_ ? State::Open : State::Complete;
  }

 private:
  bool quotesACell(std::string_view line) const {
    for (size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', at + 1)) {
      const size_t before = line.substr(0, at).find_last_not_of(' ');
      if (before == std::string_view::npos || line[before] == separator_) return true;
    }
    return false;
  }

  static void takeCell(void* bytes, size_t size, void* self) {
    static_cast<RecordParser*>(self)->cells_->emplace_back(
        size == 0 ? "" : static_cast<const char*>(bytes), size);
  }
  static void endRecord(int /*end*/, void* self) {
    static_cast<RecordParser*>(self)->is_open_ = false;
  }

  const char separator_;
  csv_parser parser_{};
  Strings* cells_ = nullptr;
  bool is_open_ = false;
};

namespace {

constexpr size_t kLinesSearchedForHeader = 50;

Strings recordAt(const Strings& lines, size_t start, char separator) {
  RecordParser parser(separator);
  Strings cells;
  auto state = RecordParser::State::Open;
  for (size_t i = start; i < lines.size() && state == RecordParser::State::Open; ++i)
    state = parser.feed(lines[i], cells);
  return state == RecordParser::State::Complete ? cells : Strings();
}

// Returns the separator that a first line such as sep=; declares, as Excel allows.
std::optional<char> declaredSeparator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !equalsIgnoringCase(line.substr(0, 4), "sep=")) return {};
  return line[4];
}

}  // namespace

Result<CsvLayout> findCsvLayout(const Path& path, const std::string& encoding,
                                const std::function<bool(const std::string&)>& is_known) {
  ASSIGN_OR_RETURN(const auto text, TextFile::open(path, encoding));
  Strings lines;
  size_t bytes = 0;
  for (std::string line; lines.size() < kLinesSearchedForHeader && bytes < kLongestRecord;) {
    ASSIGN_OR_RETURN(const bool found, text->next(line));
    if (!found) break;
    bytes += lines.emplace_back(line).size();
  }
  const auto declared = lines.empty() ? std::nullopt : declaredSeparator(lines[0]);
  if (declared) lines[0].clear();

  CsvLayout layout;
  std::pair<size_t, size_t> best;  // The numbers of known headings, and of all headings.
  int64_t filled_lines = 0;
  for (size_t start = 0; start < lines.size(); ++start) {
    for (const char separator : declared ? std::string(1, *declared) : ",;\t|") {
      Strings cells = recordAt(lines, start, separator);
      std::set<std::string> filled(cells.begin(), cells.end());
      filled.erase("");
      const std::pair<size_t, size_t> score(std::count_if(filled.begin(), filled.end(), is_known),
                                            filled.size());
      if (score <= best) continue;
      best = score;
      layout = {separator, int64_t(start + 1), filled_lines, std::move(cells)};
    }
    filled_lines += int(lines[start].find_first_not_of(" ,;\t|\"") != std::string::npos);
  }
  if (!layout.header.empty()) return layout;
  return fail(Code::InvalidArgument, "{} {}. It needs a line of column names, and then the rows.",
              path.string(), filled_lines == 0 ? "is empty" : "has a quote that is never closed");
}

Result<std::unique_ptr<CsvFile>> CsvFile::open(const Path& path, const std::string& encoding,
                                               const CsvLayout& layout) {
  auto file = std::make_unique<CsvFile>();
  ASSIGN_OR_RETURN(file->text_, TextFile::open(path, encoding));
  file->parser_ = std::make_shared<RecordParser>(layout.separator);
  for (int64_t line = 1; line < layout.header_line; ++line)
    RETURN_IF_ERROR(file->text_->next(file->line_));
  CsvRecord header;
  RETURN_IF_ERROR(file->next(header));
  return file;
}

Result<bool> CsvFile::next(CsvRecord& record) {
  record.line = text_->number() + 1;
  for (size_t bytes = 0; bytes <= kLongestRecord; bytes += line_.size() + 1) {
    ASSIGN_OR_RETURN(const bool found, text_->next(line_));
    if (!found && bytes == 0) return false;
    const auto state = found ? parser_->feed(line_, record.cells) : RecordParser::State::Broken;
    if (state == RecordParser::State::Complete) return true;
    if (state == RecordParser::State::Open) continue;
    return fail(Code::InvalidArgument,
                "{}, column {}: a quote is out of place or never closed. Put the whole cell in "
                "quotes, and double each quote inside it.",
                text_->place(record.line), record.cells.size() + 1);
  }
  return fail(Code::OverLimit,
              "{}, column {}: a row has at most {} MiB. Is a quote here never closed?",
              text_->place(record.line), record.cells.size() + 1, kLongestRecord >> 20);
}

}  // namespace postern
