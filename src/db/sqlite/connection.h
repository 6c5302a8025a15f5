#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/files.h"
#include "base/result.h"
#include "base/text.h"
#include "base/value.h"

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_value;

namespace postern {

/// Identifies the file that a path names, through any links, and when it last changed. It is all
/// zero if there is no such file.
struct FileStamp {
  static FileStamp of(const Path& path);

  bool isSameFile(const FileStamp& other) const {
    return device == other.device && inode == other.inode;
  }
  bool operator==(const FileStamp&) const = default;

  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t bytes = 0;
  int64_t changed_at_nanos = 0;
};

/// Returns a view of one of SQLite's values. It is valid for as long as the value is.
Cell cellOf(sqlite3_value* value);

/// A prepared statement in use. Its destructor resets it, so that the connection can reuse it.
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

  /// Moves to the next row, and returns whether there is one.
  Result<bool> step();

  /// Returns all the rows that are left.
  Result<std::vector<std::vector<Value>>> rest();

  /// Goes back before the first row, and keeps the parameters.
  void rewind();

  int columnCount() const;

  /// Returns a cell of the current row. It is valid until the next step.
  Cell cell(int column) const;

 private:
  std::shared_ptr<sqlite3_stmt> handle_;
};

/// A connection for one thread at a time. SQLite's own error text goes only into Error::detail.
class SqliteConnection {
 public:
  /// Under ReadOnly no statement can write. The connection still tidies up as an application's
  /// would, where it may: it rolls back a killed writer's journal, and if it is the last to close,
  /// it folds the write-ahead log in and deletes it.
  enum class Mode { ReadOnly, ReadWrite, Create };

  static Result<std::unique_ptr<SqliteConnection>> open(const Path& path, Mode mode);
  SqliteConnection(const SqliteConnection&) = delete;
  explicit SqliteConnection(sqlite3* handle) : handle_(handle) {}
  ~SqliteConnection();

  /// Prepares a statement, or reuses a cached one. An unknown "name" in `sql` is an error. In the
  /// database's own views and triggers it is a string, as it is for the application.
  Result<SqliteStatement> prepare(const std::string& sql);

  /// Runs one statement for its effect.
  Status execute(const std::string& sql);

  /// Runs any number of statements, uncached.
  Status executeScript(std::string_view sql);

  /// Chooses whether a statement waits a few seconds for another connection's lock, which is the
  /// default, or fails at once.
  void waitForLocks(bool waits);

  bool inTransaction() const;

  /// Compiles `sql`, and returns in order the words in double quotes that it and its views read as
  /// strings. If it compiles, `inspect` is shown the statement.
  Strings quotedStringsIn(const std::string& sql,
                          const std::function<void(sqlite3_stmt*)>& inspect = {});

  /// Folds the write-ahead log into the file, as far as readers allow, while no process can commit.
  /// Before SQLite 3.51.3, a checkpoint that overlaps a commit can corrupt the file. So no
  /// connection checkpoints in any other way, unless it is the last.
  Status checkpoint();

  /// Returns the file's stamp from when it was opened.
  const FileStamp& stamp() const { return stamp_; }

  /// Returns whether the path still names that file, unchanged, and the connection sees every
  /// commit.
  bool isCurrent() const;

  /// Returns whether the connection reads without locks and the file has changed. Nothing that it
  /// has read can then be trusted.
  bool wasOverwritten() const;

  /// Returns whether any connection has begun to write under a rollback journal.
  bool hasWriter() const;

  /// Returns whether a write-ahead log lies beside the file.
  bool hasLog() const;

  sqlite3* handle() const { return handle_; }

 private:
  static Result<std::unique_ptr<SqliteConnection>> openNamed(const std::string& name, int flags);
  bool wouldLeaveLogBehind() const;

  sqlite3* handle_;
  Path path_;
  FileStamp stamp_;
  bool takes_locks_ = true;
  int log_pages_ = 0;  // The size of the log after this connection's latest commit.
  std::unordered_map<std::string, std::shared_ptr<sqlite3_stmt>> statements_;
};

/// Returns the file that a "sqlite:PATH" URL names, with ${NAME} expanded, relative to `folder`.
Result<Path> sqlitePath(std::string_view url, const Path& folder);

/// Returns the SQL with each "name" written as `name`. SQLite reads the first form as a string if
/// no column has that name, but never the second.
std::string withStrictNames(std::string_view sql);

}  // namespace postern
