#pragma once

#include <deque>
#include <functional>

#include "base/text.h"
#include "operations/import/text_file.h"

namespace postern {

/// Where a file's table starts, and how its cells are separated.
struct CsvLayout {
  char separator = ',';
  int64_t header_line = 0;
  int64_t title_lines = 0;  ///< The lines above the header that are not blank.
  Strings header;
};

/// Finds the header: the row near the top that, under any usual separator, has the most headings
/// that `is_known` accepts. If no row has any, it returns the widest, for an error message.
Result<CsvLayout> findCsvLayout(const Path& path, const std::string& encoding,
                                const std::function<bool(const std::string&)>& is_known);

struct CsvRecord {
  int64_t line = 0;  ///< The line on which the record starts.
  Strings cells;     ///< None for a blank line.
};

class RecordParser;

/// Reads the records below the header.
class CsvFile {
 public:
  static Result<std::unique_ptr<CsvFile>> open(const Path& path, const std::string& encoding,
                                               const CsvLayout& layout);

  /// Reads the next record, and returns whether there was one.
  Result<bool> next(CsvRecord& record);

  const TextFile& text() const { return *text_; }

 private:
  std::unique_ptr<TextFile> text_;
  std::shared_ptr<RecordParser> parser_;
  std::string line_;
};

/// Reads the records of a file that are data. It skips blank rows, a repeated header, units,
/// totals, and notes below the table.
class DataRows {
 public:
  /// Counts the lines that were skipped or padded for one reason.
  struct Count {
    int64_t lines = 0;
    int64_t first = 0;
  };

  /// `key_cells` are the columns that no real row leaves empty.
  DataRows(std::unique_ptr<CsvFile> file, const CsvLayout& layout, std::vector<size_t> key_cells);

  /// Reads the next record, and returns whether there was one. Its cells are tidied, and there is
  /// one for each column of the header.
  Result<bool> next(CsvRecord& record);

  const TextFile& text() const { return file_->text(); }

  /// Returns sentences that say what was skipped.
  Strings remarks() const;

 private:
  enum class Kind { Data, Blank, Units, Totals, MaybeNote };

  Kind kindOf(const Strings& cells) const;
  bool holdsOnlyFigures(const Strings& cells) const;
  Status fit(CsvRecord& record);

  const std::unique_ptr<CsvFile> file_;
  const CsvLayout& layout_;
  const std::vector<size_t> key_cells_;
  size_t width_;                // The number of columns, up to the last that has a name.
  std::deque<CsvRecord> held_;  // These count as notes, unless data follows them.
  bool are_held_data_ = false;
  bool follows_gap_ = false;
  bool has_begun_ = false;
  Count units_;
  Count totals_;
  Count notes_;
  Count short_rows_;
};

}  // namespace postern
