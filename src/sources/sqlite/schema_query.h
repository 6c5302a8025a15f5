#pragma once

#include "base/text.h"
#include "db/sqlite/connection.h"

namespace postern {

/// Runs a query of the schema, and returns every cell as text. `name` is bound to its first
/// parameter, if it has one.
Result<std::vector<Strings>> askSchema(SqliteConnection& connection, const std::string& sql,
                                       std::string_view name = {});

}  // namespace postern
