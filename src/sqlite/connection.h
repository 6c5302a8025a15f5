#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/files.h"
#include "base/result.h"
#include "base/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace postern {

/// A prepared statement in use. Ending it resets it for its connection's cache.
class SqliteStatement {
 public:
  explicit SqliteStatement(std::shared_ptr<sqlite3_stmt> handle) : handle_(std::move(handle)) {}
  SqliteStatement(SqliteStatement&&) = default;
  SqliteStatement& operator=(SqliteStatement&&) = delete;
  ~SqliteStatement();

  /// Parameters count from 1. The bytes are copied.
  void bind(int index, const Cell& value);
  int parameterCount() const;
  std::string_view parameterName(int index) const;

  /// Whether there is another row.
  Result<bool> step();

  /// All the rows that are left.
  Result<std::vector<std::vector<Value>>> rest();

  /// Goes back before the first row, and keeps the parameters.
  void rewind();

  int columnCount() const;

  /// Valid until the next step.
  Cell cell(int column) const;

 private:
  std::shared_ptr<sqlite3_stmt> handle_;
};

/// A connection for one thread at a time. An unknown "name" is an error, never a string.
/// SQLite's own words go into Error::detail alone.
class SqliteConnection {
 public:
  enum class Mode { ReadOnly, ReadWrite, Create };

  static Result<std::unique_ptr<SqliteConnection>> open(const Path& path, Mode mode);
  SqliteConnection(const SqliteConnection&) = delete;
  explicit SqliteConnection(sqlite3* handle) : handle_(handle) {}
  ~SqliteConnection();

  Result<SqliteStatement> prepare(const std::string& sql);

  /// Runs one statement for its effect.
  Status execute(const std::string& sql);

  /// Runs any number of statements, uncached.
  Status executeScript(std::string_view sql);

  /// Whether statements wait a few seconds for another connection's lock, as at first, or fail.
  void waitForLocks(bool waits);

  bool inTransaction() const;

  /// Whether the path now names another file, or none.
  bool fileWasReplaced() const;

  sqlite3* handle() const { return handle_; }

 private:
  sqlite3* handle_;
  std::unordered_map<std::string, std::shared_ptr<sqlite3_stmt>> statements_;
};

/// The file that a "sqlite:PATH" URL names, with ${NAME} expanded, relative to `folder`.
Result<Path> sqlitePath(std::string_view url, const Path& folder);

}  // namespace postern
