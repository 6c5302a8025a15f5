#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "base/clock.h"
#include "base/counted.h"
#include "base/files.h"
#include "sources/source.h"
#include "sources/sqlite/guarded_connection.h"

namespace postern {

/// A connection to a source that cannot write, and that runs one plan at a time. Calls block.
class SqliteReader {
 public:
  static Result<std::unique_ptr<SqliteReader>> open(const Path& file);
  SqliteReader(Path file, std::unique_ptr<SqliteConnection> connection);

  Status read(const Plan& plan, Deadline deadline, const RowReader& reader);

  /// Tries a read on the event loop, since handing it to a thread would cost more than a quick read
  /// does. It tries only a statement that was quick last time, waits for no lock, and stops after a
  /// millisecond or at a long value. If it returns false, call `read`.
  bool tryQuickRead(const Plan& plan, const RowReader& reader);

  const Path& file() const { return file_; }
  const SqliteConnection& connection() const { return connection_.plain(); }

 private:
  class StatementRows;

  // `sql` is empty for a named query, which has several statements.
  Status run(const Plan& plan, const SqlStatement& sql, Deadline deadline, const RowReader& reader);
  Status readSnapshot(const Plan& plan, const SqlStatement& sql, const RowReader& reader);
  Result<std::unique_ptr<StatementRows>> start(const SqlStatement& sql, const Selection* selection,
                                               const TimeZone& zone);
  Result<std::unique_ptr<StatementRows>> start(const NamedQuery& named_query, const TimeZone& zone);
  Status checkNotPaused(const Caller& caller);
  void countRead();

  const Path file_;
  GuardedConnection connection_;
  std::unordered_set<std::string> quick_statements_;
  int64_t reads_ = 0;
  std::optional<Counted> large_cache_;  // The few busiest connections get a larger page cache.
};

/// Keeps a bounded number of connections open for a moment, for the next read. They are soon
/// closed, since while one is open the application cannot fold its write-ahead log into its file.
/// Thread-safe.
class IdleReaders {
 public:
  static constexpr std::chrono::milliseconds kKeptFor{20};

  /// Returns an idle connection to the file, or null. The file may have changed since it was
  /// opened.
  std::unique_ptr<SqliteReader> take(const Path& file);
  void keep(std::unique_ptr<SqliteReader> reader);

 private:
  struct Idle {
    std::unique_ptr<SqliteReader> reader;
    Deadline until;
  };

  void closeWhenDue(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::list<Idle> idle_;  // The most recently used comes first.
  std::jthread closer_;   // Started when it is first needed.
};

}  // namespace postern
