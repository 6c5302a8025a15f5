#pragma once

#include "db/sqlite/connection.h"
#include "state/store.h"

namespace postern {

/// The transaction that is open on an SQLite connection. Destroying it without a commit rolls it
/// back.
class SqliteTransaction final : public Transaction {
 public:
  explicit SqliteTransaction(SqliteConnection& connection) : connection_(connection) {}
  SqliteTransaction(const SqliteTransaction&) = delete;
  ~SqliteTransaction() override;

  Result<std::vector<StateRow>> query(const std::string& sql, Parameters parameters) override;
  Result<int64_t> execute(const std::string& sql, Parameters parameters) override;
  std::string_view node() const override { return kLocalNode; }

  /// Refuses if SQLite has rolled back by itself, as it does after some errors. A further statement
  /// would otherwise commit on its own.
  Status checkOpen() const;

 private:
  SqliteConnection& connection_;
};

}  // namespace postern
