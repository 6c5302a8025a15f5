#pragma once

#include <optional>

#include "db/sqlite/connection.h"
#include "sources/editor.h"

namespace postern {

/// These return every table and view of the database, with its foreign keys as relations.
Result<Catalog> readSqliteCatalog(const Path& file);
Result<Catalog> readSqliteCatalog(SqliteConnection& connection);

/// Runs a query of the schema, and returns every cell as text. `name` is bound to its first
/// parameter, if it has one.
Result<std::vector<Strings>> askSchema(SqliteConnection& connection, const std::string& sql,
                                       std::string_view name = {});

/// Reads a table's columns, its triggers, and the foreign keys from and to it.
Result<TableShape> readSqliteShape(SqliteConnection& connection, const Entity& table);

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

/// Returns one table or view as it is now, without its relations, or nothing if it is gone. With
/// `views`, a view is also traced, and what SQLite told of it is kept there.
Result<std::optional<Entity>> readSqliteEntity(SqliteConnection& connection,
                                               const std::string& name,
                                               CompiledViews* views = nullptr);

/// Compiles a view once. `reads` and `within` are filled in only with `traces_reads`, which makes
/// SQLite compile the connection's other statements again, and so is not for one that serves calls.
CompiledView compileView(SqliteConnection& connection, const std::string& name, bool traces_reads);

/// Records in the catalog what each view and generated column is made from, and which writes each
/// view accepts.
Status describeSqliteViews(SqliteConnection& connection, const CompiledViews& compiled,
                           Catalog& catalog);

}  // namespace postern
