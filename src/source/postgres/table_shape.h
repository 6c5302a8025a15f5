#pragma once

#include "postgres/connection.h"
#include "source/editor.h"

// What a write asks of pg_catalog, as it is at that moment.
namespace postern {

/// The definitions of a table's checks and unique indexes, by name.
using ConstraintTexts = std::map<std::string, std::string>;

std::vector<PgStatement> shapeStatements(const Entity& table);
TableShape readTableShape(const Entity& table, const PgResults& answers,
                          ConstraintTexts& constraints);

/// PostgreSQL counts the rows that a transaction writes, also where no policy lets it see them.
PgStatement tallyStatement();
Result<RowTally> readTally(const PgResult& answer);

/// Nothing if the fault is not the values' doing.
std::optional<Violation> violationIn(const PgFault& fault, const Entity& table,
                                     const ConstraintTexts& constraints);

}  // namespace postern
