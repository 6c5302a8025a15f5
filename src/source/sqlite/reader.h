#pragma once

#include <map>
#include <memory>
#include <optional>

#include "source/source.h"
#include "source/sql/sql_writer.h"
#include "sqlite/connection.h"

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
    return !connection_->inTransaction() && !connection_->fileWasReplaced();
  }

 private:
  class StatementRows;

  Status readInTransaction(const Plan& plan, const RowReader& reader);
  Result<std::unique_ptr<StatementRows>> start(const SqlStatement& sql, const Selection* selection);
  Status checkAgainstSchema(const SqlStatement::Use& use);

  const Path file_;
  const std::unique_ptr<SqliteConnection> connection_;
  Deadline deadline_ = Deadline::max();
  Value schema_version_;
  std::map<std::string, std::optional<Entity>> tables_;  // As of schema_version_.
};

}  // namespace postern
