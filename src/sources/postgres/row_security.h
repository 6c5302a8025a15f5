#pragma once

#include "db/postgres/statement.h"
#include "sources/sql/sql_writer.h"

// Whether row-level security really governs what a role reads: judged at publish, and checked again
// in each call's own transaction.
namespace postern {

/// For a row `c` of pg_class, as the current role sees it: the members of its Safeguard.
std::string safeguardColumns();

/// A table or view, as far as row-level security is concerned.
struct SecuredRelation {
  std::string name;  ///< As the config would spell it.
  Safeguard safeguard;
  std::vector<const SecuredRelation*> reads;  ///< What a view names.
  std::string opaque_function;  ///< One that a view calls, and that could read anything.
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

/// Asks after the safeguards of what a statement reads. Run it after that statement, whose locks
/// keep them from changing in between.
PgStatement safeguardStatement(const SqlStatement& reading);

/// SourceChanged unless the answer to safeguardStatement shows them all standing.
Status checkSafeguards(const SqlStatement& reading, const PgResult& answer);

}  // namespace postern
