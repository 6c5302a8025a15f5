#pragma once

#include "db/sqlite/connection.h"
#include "query/catalog/catalog.h"

namespace postern {

/// What SQLite tells of a view while it compiles a query of all its columns.
struct CompiledView {
  bool is_compiled = false;
  Strings quoted_strings;  ///< The words in double quotes that it reads as strings.
  /// Each column's name, with the table's column that it gives unchanged. That is empty otherwise.
  std::vector<std::pair<std::string, ColumnName>> origins;
  std::set<ColumnName> reads;    ///< Every column that it reads, also through other views.
  std::set<std::string> within;  ///< The views and WITH queries that it reads, in lower case.
};

using CompiledViews = std::map<std::string, CompiledView>;

/// Compiles a view once. `reads` and `within` are filled in only with `traces_reads`, which makes
/// SQLite compile the connection's other statements again, and so is not for one that serves calls.
CompiledView compileView(SqliteConnection& connection, const std::string& name, bool traces_reads);

/// Records in the catalog what each view and generated column is made from, and which writes each
/// view accepts.
Status describeSqliteViews(SqliteConnection& connection, const CompiledViews& compiled,
                           Catalog& catalog);

}  // namespace postern
