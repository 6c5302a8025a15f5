#pragma once

#include "db/sqlite/connection.h"
#include "state/store.h"

namespace postern {

/// The transaction that is open on a connection. Ending it without a commit rolls it back.
class SqliteTransaction final : public Transaction {
 public:
  explicit SqliteTransaction(SqliteConnection& connection) : connection_(connection) {}
  SqliteTransaction(const SqliteTransaction&) = delete;
  ~SqliteTransaction() override;

  Result<std::vector<StateRow>> query(const std::string& sql, Parameters parameters) override;
  Result<int64_t> execute(const std::string& sql, Parameters parameters) override;
  std::string_view node() const override { return kLocalNode; }

  /// SQLite itself rolls back after some errors. A statement would then commit alone.
  Status checkOpen() const;

 private:
  SqliteConnection& connection_;
};

}  // namespace postern
