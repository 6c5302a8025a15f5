#pragma once

#include "db/postgres/connection.h"
#include "state/store.h"

namespace postern {

/// A transaction on the state in PostgreSQL. BEGIN and enqueued statements are sent with the next
/// statement that needs a result. Destroying it without a commit rolls it back.
class PostgresTransaction final : public Transaction {
 public:
  PostgresTransaction(PgConnection& connection, Access access, std::string_view node);
  PostgresTransaction(const PostgresTransaction&) = delete;
  ~PostgresTransaction() override;

  Result<std::vector<StateRow>> query(const std::string& sql, Parameters parameters) override;
  Result<int64_t> execute(const std::string& sql, Parameters parameters) override;
  Status enqueue(const std::string& sql, Parameters parameters) override;
  std::string_view forUpdate() const override { return " FOR UPDATE"; }
  Status excludeOtherWriters() override;
  std::string_view node() const override { return node_; }

  Status commit() { return run("COMMIT", {}); }

 private:
  void add(const std::string& sql, Parameters parameters);
  Result<PgResult> send();  // Sends the waiting statements, and returns the result of the last.

  PgConnection& connection_;
  const std::string_view node_;
  std::vector<PgStatement> waiting_;
  // The first failure is kept, since PostgreSQL would silently turn a later COMMIT into a rollback.
  std::optional<Error> failure_;
};

PgStatement pgStatementOf(const std::string& sql, Parameters parameters);
std::vector<StateRow> stateRowsOf(const PgResult& result);

/// Wraps a fault of the state's database, so that it is not mistaken for a fault of the source.
Failure stateFailure(Error cause);

}  // namespace postern
