#pragma once

#include <map>
#include <vector>

#include "base/files.h"
#include "query/policy/named_tool.h"

namespace postern {

/// The SQL of each result by its name, which is empty if the file marks none.
using SqlSections = std::map<std::string, std::vector<SqlPiece>>;

/// Reads a tool's SQL, with other files and constants put in and comments taken out. Each result is
/// one statement whose parentheses balance, and in which the database will find strings, names and
/// parameters exactly where this does. An error names file and line.
Result<SqlSections> readSqlTemplate(const Path& file, Dialect dialect, const Json& constants);

/// The same for text, which `file` only names and places.
Result<SqlSections> parseSqlTemplate(std::string_view text, const Path& file, Dialect dialect,
                                     const Json& constants);

struct SqlStep {
  std::string name;  ///< Empty if the file marks none.
  std::vector<SqlPiece> sql;
};

/// Reads a job's SQL likewise. Its statements follow lines "-- step: NAME", and keep their order.
Result<std::vector<SqlStep>> readSqlSteps(const Path& file, Dialect dialect, const Json& constants);

/// The pieces as the owner would write them, on one line.
std::string spellSql(const std::vector<SqlPiece>& pieces);

}  // namespace postern
