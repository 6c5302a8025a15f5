#pragma once

#include "operations/base44/app.h"

// The tables that hold a Base44 app's records. Postern adds tables and columns, and drops none.
namespace postern {

/// The source as it will be once it is extended. Refuses a column of another type. Blocks.
Result<Catalog> catalogWithTables(const Base44App& app, const std::string& url, const Path& folder);

/// Adds what is missing, all or nothing. Blocks.
Status extendTables(const Base44App& app, const std::string& url, const Path& folder);

}  // namespace postern
