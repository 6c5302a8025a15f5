#pragma once

#include "db/postgres/connection.h"
#include "sources/editor.h"

// What a write asks of pg_catalog, as it is at that moment.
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

/// Whether it comes of the connection, the server or other sessions, and not of the statement.
bool isFaultOfServer(const PgFault& fault);

/// Nothing if the fault is not the values' doing or, in a write, a trigger's refusal.
std::optional<Violation> violationIn(const PgFault& fault, const Entity& table,
                                     const ConstraintTexts& constraints, bool is_write);

}  // namespace postern
