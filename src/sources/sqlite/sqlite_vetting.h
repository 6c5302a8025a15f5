#pragma once

#include "base/files.h"
#include "query/plan/plan.h"

namespace postern {

/// Prepares one result, with stand-ins for its entities, in a database that holds nothing.
/// NotAllowed if it reaches a table or a function that it may not.
Status vetSqlite(const Plan& plan, const NamedQuery::Part& part);

/// Whether the table that a search reads has its full-text index; if not, how to make it.
Status checkSearchIndex(const Plan& plan, const Path& folder);

}  // namespace postern
