#pragma once

#include "query/policy/named_tool.h"

// The full-text indexes that search tools rely on.
namespace postern {

/// Returns the name of the FTS5 table that indexes an SQLite table.
std::string searchIndexName(const std::string& table);

/// Returns SQL that builds that index from the existing rows, and keeps it current with triggers.
std::string sqliteSearchIndex(const SearchTarget& target);

/// Returns the tsvector of a PostgreSQL row, given its two columns as SQL. A GIN index on this
/// expression speeds a search up.
std::string postgresSearchVector(const std::string& title, const std::string& body);

}  // namespace postern
