#pragma once

#include <functional>

#include "base/text.h"
#include "operations/import/text_file.h"

namespace postern {

/// Where a file's table starts, and how its cells are separated.
struct CsvLayout {
  char separator = ',';
  int64_t header_line = 0;
  int64_t title_lines = 0;  ///< Above the header, and not blank.
  Strings header;
};

/// Takes for the header the row near the top, under any usual separator, with the most headings
/// that `is_known`. If there is none, the widest row stands in, for a message.
Result<CsvLayout> findCsvLayout(const Path& path, const std::string& encoding,
                                const std::function<bool(const std::string&)>& is_known);

struct CsvRecord {
  int64_t line = 0;  ///< Where it starts.
  Strings cells;     ///< None for a blank line.
};

class RecordParser;

/// The records below the header.
class CsvFile {
 public:
  static Result<std::unique_ptr<CsvFile>> open(const Path& path, const std::string& encoding,
                                               const CsvLayout& layout);

  /// Says whether there was another.
  Result<bool> next(CsvRecord& record);

  const TextFile& text() const { return *text_; }

 private:
  std::unique_ptr<TextFile> text_;
  std::shared_ptr<RecordParser> parser_;
  std::string line_;
};

}  // namespace postern
