#pragma once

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

}  // namespace postern
