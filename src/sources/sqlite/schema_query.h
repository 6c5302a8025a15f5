#pragma once

#include "base/text.h"
#include "db/sqlite/connection.h"

namespace postern {

/// Runs a query of the schema, and gives every cell as text. Pragma functions take `name` as a
/// parameter, so it needs no quoting.
Result<std::vector<Strings>> askSchema(SqliteConnection& connection, const std::string& sql,
                                       std::string_view name = {});

}  // namespace postern
