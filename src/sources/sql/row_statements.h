#pragma once

#include <span>
#include <string>

#include "query/plan/plan.h"

// The statements that a write needs. SqlWriter turns them into SQL, in write_statements.cpp.
namespace postern {

/// Rows that a write looks at. Its cells are the version, `stored`, `shown`, 1 or 0 for each test,
/// and `extra`.
struct RowSearch {
  const Entity& table;
  const Cells& cells;
  const Filter& filter;
  int64_t most = 1;
  std::span<const std::string> stored;
  std::span<const Column> shown;
  std::span<const Filter> tests;
  Strings extra;  ///< SQL from the source's own catalog, which names columns unqualified.
  /// If set, the only row that is searched, which need not be stored. Under no filter it goes by
  /// its table's name, as in a policy.
  const Cells* image = nullptr;
  bool descends = false;     ///< The highest key comes first.
  bool gives_stored = true;  ///< Otherwise `stored` only makes the version.
  bool has_version = true;   ///< Otherwise that cell is 1.
};

/// One INSERT, UPDATE or DELETE.
struct RowWrite {
  enum class Verb { Insert, Restore, Update, Delete };

  Verb verb;
  const Entity& table;
  Cells values;
  Cells where;
  std::string version;  ///< If not empty, only a row that still has it, over `columns`.
  Strings columns;
  bool returns = false;             ///< It returns `columns`.
  bool overrides_conflicts = true;  ///< A clash is an error, whatever the table declares.
};

}  // namespace postern
