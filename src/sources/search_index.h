#pragma once

#include "query/policy/named_tool.h"

// The full-text indexes that search tools rely on.
namespace postern {

/// The FTS5 table of an SQLite table.
std::string searchIndexName(const std::string& table);

/// SQL that makes that index from the rows there are, and keeps it up by triggers.
std::string sqliteSearchIndex(const SearchTarget& target);

/// The tsvector of a PostgreSQL row, given its two columns as SQL. A GIN index on it is used.
std::string postgresSearchVector(const std::string& title, const std::string& body);

}  // namespace postern
