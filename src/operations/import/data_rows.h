#pragma once

#include <deque>

#include "operations/import/csv_file.h"

namespace postern {

/// The records of a file that are data. It passes over blank rows, the header said again, units,
/// totals, and notes below the table.
class DataRows {
 public:
  /// Of the lines that were passed over or padded for one reason.
  struct Count {
    int64_t lines = 0;
    int64_t first = 0;
  };

  /// `key_cells` are the columns that no real row leaves empty.
  DataRows(std::unique_ptr<CsvFile> file, const CsvLayout& layout, std::vector<size_t> key_cells);

  /// Says whether there was another. Its cells are tidy, and as many as the header's.
  Result<bool> next(CsvRecord& record);

  const TextFile& text() const { return file_->text(); }

  /// What was passed over, as sentences.
  Strings remarks() const;

 private:
  enum class Kind { Data, Blank, Units, Totals, MaybeNote };

  Kind kindOf(const Strings& cells) const;
  bool holdsOnlyFigures(const Strings& cells) const;
  Status fit(CsvRecord& record);

  const std::unique_ptr<CsvFile> file_;
  const CsvLayout& layout_;
  const std::vector<size_t> key_cells_;
  size_t width_;                // Up to the last column with a name.
  std::deque<CsvRecord> held_;  // Notes, unless data follows.
  bool are_held_data_ = false;
  bool follows_gap_ = false;
  bool has_begun_ = false;
  Count units_;
  Count totals_;
  Count notes_;
  Count short_rows_;
};

}  // namespace postern
