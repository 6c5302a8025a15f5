#pragma once

#include "db/postgres/statement.h"
#include "sources/sql/sql_writer.h"

// Checks whether row-level security really governs what a role reads. That is judged at publish,
// and checked again in each call's own transaction.
namespace postern {

/// Returns SQL for the members of the Safeguard of the pg_class row `c`, as the current role sees
/// it.
std::string safeguardColumns();

/// A table or view, as far as row-level security is concerned.
struct SecuredRelation {
  std::string name;  ///< As the config would spell it.
  Safeguard safeguard;
  std::vector<const SecuredRelation*> reads;  ///< The relations that a view reads directly.
  std::string opaque_function;  ///< A function that a view calls, and that could read anything.
};

/// The role that reads run as.
struct ReadingRole {
  std::string name;
  bool is_superuser;
  bool has_bypass;
};

/// Fills in the entity's safeguards and, if the role would get past any policy, its obstacle.
void judgeRowSecurity(const SecuredRelation& relation, const ReadingRole& role,
                      bool database_has_policies, Entity& entity);

/// Returns a query for the safeguards of all that these statements read. Run it after them, since
/// their locks keep the safeguards from changing in between.
PgStatement safeguardStatement(std::span<const SqlStatement> reads);

/// Fails as SourceChanged unless the answer to safeguardStatement shows them all as published.
Status checkSafeguards(std::span<const SqlStatement> reads, const PgResult& answer);

}  // namespace postern
