#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/files.h"
#include "base/result.h"
#include "base/text.h"
#include "base/value.h"
#include "db/sqlite/file_stamp.h"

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

/// A connection for one thread at a time. SQLite's own words go into Error::detail alone.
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

  /// An unknown "name" in `sql` is an error. In the database's own views and triggers it is a
  /// string, as it is for the application.
  Result<SqliteStatement> prepare(const std::string& sql);

  /// Runs one statement for its effect.
  Status execute(const std::string& sql);

  /// Runs any number of statements, uncached.
  Status executeScript(std::string_view sql);

  /// Whether statements wait a few seconds for another connection's lock, as at first, or fail.
  void waitForLocks(bool waits);

  bool inTransaction() const;

  /// The words in double quotes that this SQL, with its views, reads as strings. Sorted.
  Strings quotedStringsIn(const std::string& sql);

  /// Folds the write-ahead log into the file, as far as readers allow, while no process can commit.
  /// Before SQLite 3.51.3, a checkpoint that overlaps a commit can corrupt the file. So no
  /// connection checkpoints in any other way, unless it is the last.
  Status checkpoint();

  /// The file as it was when it was opened.
  const FileStamp& stamp() const { return stamp_; }

  /// Whether the path still names that file, unchanged, and the connection sees every commit.
  bool isCurrent() const;

  /// Whether it reads without locks, and the file has changed. Then use nothing that it has read.
  bool wasOverwritten() const;

  /// Whether any connection has begun to write under a rollback journal.
  bool hasWriter() const;

  /// Whether a write-ahead log lies beside the file.
  bool hasLog() const;

  sqlite3* handle() const { return handle_; }

 private:
  static Result<std::unique_ptr<SqliteConnection>> openNamed(const std::string& name, int flags);
  bool wouldLeaveLogBehind() const;

  sqlite3* handle_;
  Path path_;
  FileStamp stamp_;
  bool takes_locks_ = true;
  int log_pages_ = 0;  // After its latest commit.
  std::unordered_map<std::string, std::shared_ptr<sqlite3_stmt>> statements_;
};

/// The file that a "sqlite:PATH" URL names, with ${NAME} expanded, relative to `folder`.
Result<Path> sqlitePath(std::string_view url, const Path& folder);

}  // namespace postern
