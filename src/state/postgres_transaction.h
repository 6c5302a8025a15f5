#pragma once

#include "db/postgres/connection.h"
#include "state/store.h"

namespace postern {

/// A transaction on state in PostgreSQL. Statements whose results nobody waits for, its BEGIN too,
/// travel with the next one. Ending it without a commit rolls it back.
class PostgresTransaction final : public Transaction {
 public:
  PostgresTransaction(PgConnection& connection, Access access, std::string_view node);
  PostgresTransaction(const PostgresTransaction&) = delete;
  ~PostgresTransaction() override;

  Result<std::vector<StateRow>> query(const std::string& sql, Parameters parameters) override;
  Result<int64_t> execute(const std::string& sql, Parameters parameters) override;
  Status enqueue(const std::string& sql, Parameters parameters) override;
  std::string_view forUpdate() const override { return " FOR UPDATE"; }
  Status takeTurn() override;
  std::string_view node() const override { return node_; }

  Status commit();

 private:
  void add(const std::string& sql, Parameters parameters);
  Result<PgResult> send();  // The result of the last.

  PgConnection& connection_;
  const std::string_view node_;
  std::vector<PgStatement> waiting_;
  std::optional<Error> failure_;  // After one, PostgreSQL would roll a COMMIT back and not say so.
};

PgStatement pgStatementOf(const std::string& sql, Parameters parameters);
std::vector<StateRow> stateRowsOf(const PgResult& result);

/// A fault of the state's database, in words that do not speak of the caller's.
Failure stateFailure(Error cause);

}  // namespace postern
