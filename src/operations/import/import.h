#pragma once

#include "operations/import/column_reader.h"
#include "operations/import/import_context.h"

namespace postern {

struct ImportRequest {
  std::string entity;
  Path file;
  Strings maps;  ///< Each is COLUMN=FIELD.
  Strings only;  ///< Each is COLUMN=VALUE.
  std::string encoding;
  Convention dates = Convention::Unknown;
  Convention numbers = Convention::Unknown;
  bool makes_keys = false;  ///< Rows without a key column are given random keys.
};

/// Loads a CSV file into a table of the tenant's source, all or nothing. See docs/how-to/import.md.
Result<LoadTally> importCsv(const ImportContext& context, const ImportRequest& request);

}  // namespace postern
