#pragma once

#include <map>
#include <memory>
#include <optional>

#include "db/sqlite/connection.h"
#include "sources/sql/sql_writer.h"

namespace postern {

/// A connection to a source, on which statements stop at a deadline and run only while the schema
/// is as published.
class GuardedConnection {
 public:
  static constexpr int kLargestValue = 64 << 20;

  explicit GuardedConnection(std::unique_ptr<SqliteConnection> connection);
  GuardedConnection(const GuardedConnection&) = delete;

  SqliteConnection& plain() const { return *connection_; }
  void setDeadline(Deadline deadline) { deadline_ = deadline; }

  /// Makes reading a longer value fail. Lower the limit only after `start`, since a longer
  /// parameter would be bound as null.
  void limitValues(int bytes);

  /// Call this in each transaction before `start`. Outside a transaction, all statements see one
  /// state of the file for as long as the result lives, which costs less than BEGIN.
  Result<SqliteStatement> noticeSchemaChanges();

  /// Checks the statement against the schema, and returns it prepared and bound.
  Result<SqliteStatement> start(const SqlStatement& sql);

  /// Returns the table or view as it is now, or null if there is none.
  Result<const Entity*> liveEntity(const std::string& name);

 private:
  Status checkAgainstSchema(std::span<const SqlStatement::Use> uses);

  const std::unique_ptr<SqliteConnection> connection_;
  Deadline deadline_ = Deadline::max();
  Value schema_version_;
  std::map<std::string, std::optional<Entity>> tables_;  // As of schema_version_.
};

}  // namespace postern
