#pragma once

#include <memory>

#include "source/source.h"
#include "source/sqlite/guarded_connection.h"

namespace postern {

/// A connection to a source that cannot write, and that runs one plan at a time. Calls block.
class SqliteReader {
 public:
  static Result<std::unique_ptr<SqliteReader>> open(const Path& file);
  SqliteReader(Path file, std::unique_ptr<SqliteConnection> connection);

  Status read(const Plan& plan, Deadline deadline, const RowReader& reader);

  const Path& file() const { return file_; }

  /// False once the file has been replaced, or if a transaction could not be ended.
  bool isReusable() const {
    return !connection_.plain().inTransaction() && !connection_.plain().fileWasReplaced();
  }

 private:
  class StatementRows;

  Status readInTransaction(const Plan& plan, const RowReader& reader);
  Result<std::unique_ptr<StatementRows>> start(const SqlStatement& sql, const Selection* selection);
  Result<std::unique_ptr<StatementRows>> start(const Report& report);
  Status checkNotPaused(const Caller& caller);

  const Path file_;
  GuardedConnection connection_;
};

}  // namespace postern
