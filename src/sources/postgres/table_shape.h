#pragma once

#include "db/postgres/connection.h"
#include "sources/editor.h"

// The queries by which a write reads the live schema from pg_catalog, and the parsing of their
// results.
namespace postern {

/// The definitions of a table's checks and unique indexes, by name.
using ConstraintTexts = std::map<std::string, std::string>;

PgStatement tableStatement(const std::string& name);
std::optional<Entity> readNamedTable(const PgResult& answer);

std::vector<PgStatement> shapeStatements(const Entity& table);
TableShape readTableShape(const Entity& table, const PgResults& answers,
                          ConstraintTexts& constraints);

/// PostgreSQL counts the rows that a transaction writes, also where no policy lets it see them.
PgStatement tallyStatement();
Result<RowTally> readTally(const PgResult& answer);

/// Returns whether the connection, the server or another session caused the fault, and not the
/// statement.
bool isFaultOfServer(const PgFault& fault);

/// Returns the violation if the values caused the fault or, in a write, if a trigger refused.
std::optional<Violation> violationIn(const PgFault& fault, const Entity& table,
                                     const ConstraintTexts& constraints, bool is_write);

}  // namespace postern
