#pragma once

#include <span>
#include <string>

#include "query/plan/plan.h"

// The statements that a write needs. SqlWriter turns them into SQL, in write_statements.cpp.
namespace postern {

/// A SELECT of rows that a write looks at. Each result row holds the version, then `stored`,
/// `shown`, 1 or 0 for each test, and `extra`.
struct RowSearch {
  const Entity& table;
  const Cells& cells;
  const Filter& filter;
  int64_t most = 1;
  std::span<const std::string> stored;
  std::span<const Column> shown;
  std::span<const Filter> tests;
  Strings extra;  ///< SQL from the source's own catalog, which names columns unqualified.
  /// If set, this row is searched in place of the table, and need not be stored. Without a filter
  /// it takes the table's own name, which a policy's SQL expects.
  const Cells* image = nullptr;
  std::string extra_test;    ///< SQL like `extra`, which each row must pass as well.
  bool descends = false;     ///< Whether the highest key comes first.
  bool gives_stored = true;  ///< If false, `stored` is used only to compute the version.
  bool has_version = true;   ///< If false, the version's cell is 1.
};

/// One INSERT, UPDATE or DELETE.
struct RowWrite {
  enum class Verb { Insert, Restore, Update, Delete };

  Verb verb;
  const Entity& table;
  Cells values;
  Cells where;
  std::string version;  ///< If set, the row is written only if `columns` still have this version.
  Strings columns;
  bool returns = false;             ///< Whether the statement returns `columns`.
  bool overrides_conflicts = true;  ///< Whether to override the table's own ON CONFLICT clause.
};

}  // namespace postern
