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
Result<SqlSections> readSqlTemplate(const Path& file, const Dialect& dialect,
                                    const Json& constants);

/// Parses text as readSqlTemplate does. `file` only names it in errors and locates inclusions.
Result<SqlSections> parseSqlTemplate(std::string_view text, const Path& file,
                                     const Dialect& dialect, const Json& constants);

/// One statement of a job.
struct JobStep {
  std::string name;  ///< Empty if the file marks none.
  std::vector<SqlPiece> sql;
};

/// Reads a job's SQL as a tool's is read. Each statement follows a line "-- step: NAME".
Result<std::vector<JobStep>> readJobSteps(const Path& file, const Dialect& dialect,
                                          const Json& constants);

/// Returns the SQL as the owner would write it, on one line.
std::string spellSql(const std::vector<SqlPiece>& pieces);

}  // namespace postern
