#pragma once

#include "operations/base44/app.h"

// The tables that hold a Base44 app's records. Postern adds tables and columns, and drops none.
namespace postern {

/// Returns the source's catalog as extendTables will leave it. Refuses a column of another type.
/// Blocks.
Result<Catalog> catalogWithTables(const Base44App& app, const std::string& url, const Path& folder);

/// Adds the missing tables and columns, all or nothing. Blocks.
Status extendTables(const Base44App& app, const std::string& url, const Path& folder);

}  // namespace postern
