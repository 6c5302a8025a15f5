#pragma once

#include <set>

#include "sources/sqlite/guarded_connection.h"

namespace postern {

using Ids = std::set<int64_t>;

/// The deployment in shop/, published, with its database in memory.
struct Shop {
  Shop();

  PublicationPtr publication;
  Caller clerk;
  GuardedConnection database;
  /// This database differs from `database` in all that the clerk may not see, and in nothing else.
  GuardedConnection twin;
};

Shop& shop();

/// Runs a statement, which must succeed, and returns the ids that it selects. `id_cell` is their
/// place in a row.
Ids idsOf(GuardedConnection& database, const SqlStatement& sql, int id_cell);

}  // namespace postern
