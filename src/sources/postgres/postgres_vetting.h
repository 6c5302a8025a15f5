#pragma once

#include <memory>

#include "db/postgres/connection.h"
#include "query/plan/plan.h"

namespace postern {

/// Judges the owner's SQL by the server's own parse tree of it, in which every table and function
/// appears by number, however it was spelled.
class PostgresVetter {
 public:
  /// Parses one result with stand-ins for its entities. NotAllowed if it reaches a table or a
  /// function that it may not.
  Status vet(const Plan& plan, const NamedQuery::Part& part);

 private:
  Result<std::string> parseTree(const Plan& plan, const NamedQuery::Part& part);

  std::string notices_;
  std::unique_ptr<PgConnection> connection_;
};

}  // namespace postern
