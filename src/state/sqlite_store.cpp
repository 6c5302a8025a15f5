#include <cerrno>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "db/sqlite/connection.h"
#include "state/migrations.h"
#include "state/revision_lease.h"
#include "state/sqlite_transaction.h"

namespace postern {
namespace {

constexpr size_t kMostIdleReaders = 4;
constexpr std::chrono::milliseconds kLocalLease{2};
constexpr int kPagesBetweenCheckpoints = 2000;

/// Checkpoints an SQLite file's write-ahead log on a thread of its own. Otherwise SQLite would do
/// it in whichever commit filled the log, which may be on an event loop. Writers wait meanwhile.
class Checkpointer {
 public:
  /// `writer` commits only under `writer_mutex`. Both must outlive this.
  Checkpointer(SqliteConnection& writer, std::mutex& writer_mutex)
      : writer_(writer), writer_mutex_(writer_mutex) {
    const auto on_commit = [](void* self, sqlite3* /*handle*/, const char* /*schema*/, int pages) {
      static_cast<Checkpointer*>(self)->noteCommit(pages);
      return SQLITE_OK;
    };
    sqlite3_wal_hook(writer_.handle(), on_commit, this);
  }

  Checkpointer(const Checkpointer&) = delete;
  ~Checkpointer() { sqlite3_wal_hook(writer_.handle(), nullptr, nullptr); }

 private:
  void noteCommit(int log_pages) {
    if (log_pages < pages_when_last_due_) pages_when_last_due_ = 0;  // The log has started again.
    if (log_pages < pages_when_last_due_ + kPagesBetweenCheckpoints) return;
    pages_when_last_due_ = log_pages;
    if (!thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { checkpointWhenDue(stop); });
    const std::lock_guard lock(mutex_);
    is_due_ = true;
    wake_.notify_one();
  }

  // A checkpoint that fails loses nothing: the log grows, and another comes due.
  void checkpointWhenDue(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [this] { return std::exchange(is_due_, false); })) {
      lock.unlock();
      {
        const std::lock_guard writer_lock(writer_mutex_);
        (void)writer_.checkpoint();
      }
      lock.lock();
    }
  }

  SqliteConnection& writer_;
  std::mutex& writer_mutex_;
  int pages_when_last_due_ = 0;  // Guarded by writer_mutex_.
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool is_due_ = false;
  std::jthread thread_;  // Started when it is first needed.
};

/// Tells a server whether other servers use the same SQLite state. Each holds a file lock, which
/// ends with its process. Thread-safe.
class ServerPresence {
 public:
  explicit ServerPresence(Path state) : state_(std::move(state)) {}
  ServerPresence(const ServerPresence&) = delete;
  ~ServerPresence() {
    if (folder_ >= 0) ::close(folder_);
  }

  /// Takes this server's lock on the first call. If locking fails, it assumes that there are
  /// others. The lock is on the state's folder, since closing another descriptor of the file itself
  /// would release SQLite's locks. The locked byte is chosen by the file's inode, as a folder may
  /// hold several states.
  bool hasOthers() {
    const auto control = [&](int command, short type) {
      struct flock lock {
        .l_type = type, .l_whence = SEEK_SET, .l_start = locked_byte_, .l_len = 1
      };
      return ::fcntl(folder_, command, &lock) == 0 ? int(lock.l_type) : -1;
    };
    std::call_once(joined_, [&] {
      std::error_code ignored;
      const Path file = std::filesystem::canonical(state_, ignored);
      struct stat status {};
      if (::stat(file.c_str(), &status) == 0) locked_byte_ = off_t(status.st_ino % INT32_MAX);
      folder_ = ::open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
      control(F_OFD_SETLK, F_RDLCK);
    });
    return control(F_OFD_GETLK, F_WRLCK) != F_UNLCK;
  }

 private:
  const Path state_;
  std::once_flag joined_;
  int folder_ = -1;
  off_t locked_byte_ = 0;
};

// Reports any fault of the state as Unavailable, so that it is not mistaken for a fault of the
// source.
template <typename T>
Result<T> asStateOutcome(Result<T> outcome) {
  if (outcome || outcome.error().code != Code::SourceFault) return outcome;
  return fail({Code::Unavailable, "The server's state cannot answer.", outcome.error().detail});
}

Status runTransaction(SqliteConnection& connection, const std::string& begin,
                      const std::function<Status(Transaction&)>& work) {
  RETURN_IF_ERROR(connection.execute(begin));
  SqliteTransaction transaction(connection);
  RETURN_IF_ERROR(work(transaction));
  return connection.execute("COMMIT");
}

Result<int64_t> readNumber(SqliteConnection& connection, const std::string& sql) {
  ASSIGN_OR_RETURN(auto statement, connection.prepare(sql));
  ASSIGN_OR_RETURN(const bool found, statement.step());
  const Cell cell = found ? statement.cell(0) : Cell();
  if (const auto* number = std::get_if<int64_t>(&cell)) return *number;
  return fail({Code::Unavailable, "The server's state cannot answer.", "no number from " + sql});
}

// moveState deletes the revision, which stops every process that still uses this file.
Result<int64_t> revisionIn(SqliteConnection& connection) {
  ASSIGN_OR_RETURN(const int64_t number,
                   readNumber(connection, "SELECT coalesce(max(number), 0) FROM revision"));
  if (number > 0) return number;
  return fail(Code::Unavailable,
              R"(This state has been moved to PostgreSQL. Point "state" there, and restart.)");
}

Result<int64_t> formatOf(SqliteConnection& connection, const Path& file) {
  // This is one statement, so that it sees another process's first migration whole or not at all.
  ASSIGN_OR_RETURN(
      const int64_t format,
      readNumber(connection, fmt::format("SELECT iif(application_id = {} OR NOT EXISTS "
                                         "(SELECT 1 FROM sqlite_schema), user_version, -1) "
                                         "FROM pragma_application_id, pragma_user_version",
                                         kStateApplicationId)));
  if (format < 0) {
    return fail(Code::InvalidConfig,
                "{} holds another program's data. Point \"state\" at a file of Postern's own.",
                file.string());
  }
  RETURN_IF_ERROR(checkStateFormat(format, file.string()));
  return format;
}

Status migrate(SqliteConnection& connection, const Path& file) {
  ASSIGN_OR_RETURN(const int64_t found, formatOf(connection, file));
  if (found == kStateFormat) return {};
  // SQLite does not wait for the lock that this needs, so wait here.
  Status logging = connection.execute("PRAGMA journal_mode = WAL");
  for (int attempt = 0; !logging && attempt < 100; ++attempt) {
    sqlite3_sleep(20);
    logging = connection.execute("PRAGMA journal_mode = WAL");
  }
  RETURN_IF_ERROR(logging);
  return runTransaction(connection, "BEGIN IMMEDIATE", [&](Transaction&) -> Status {
    ASSIGN_OR_RETURN(const int64_t current, formatOf(connection, file));
    RETURN_IF_ERROR(connection.executeScript(sqliteMigration(current)));
    return connection.executeScript(fmt::format(
        "PRAGMA application_id = {}; PRAGMA user_version = {}", kStateApplicationId, kStateFormat));
  });
}

class SqliteStore final : public Store {
 public:
  SqliteStore(Path file, std::unique_ptr<SqliteConnection> writer)
      : file_(std::move(file)), writer_(std::move(writer)) {}

  Status transact(Access access, const std::function<Status(Transaction&)>& work) override {
    if (access == Access::Read) {
      ASSIGN_OR_RETURN(auto reader, asStateOutcome(takeReader()));
      Status outcome = runTransaction(*reader, "BEGIN", work);
      keepReader(std::move(reader));
      return asStateOutcome(std::move(outcome));
    }
    std::unique_lock lock(writer_mutex_);
    bool is_revised = false;
    Status outcome = writeLocked(access, work, is_revised);
    lock.unlock();
    if (is_revised) lease_.waitForExpiry();
    return asStateOutcome(std::move(outcome));
  }

  bool tryWriteWithoutWaiting(const std::function<Status(Transaction&)>& work) override {
    const std::unique_lock lock(writer_mutex_, std::try_to_lock);
    if (!lock) return false;
    bool is_revised = false;
    writer_->waitForLocks(false);
    const Status outcome = writeLocked(Access::WriteBuffered, work, is_revised);
    writer_->waitForLocks(true);
    return outcome.has_value();
  }

  Result<int64_t> revision() override { return lease_.revision(); }
  std::optional<Result<int64_t>> revisionIfCached() override { return revision(); }
  bool isShared() const override { return false; }

  bool hasOtherServers() override { return servers_.hasOthers(); }

  Status flush() override {
    // SQLite holds no lock on the log itself, so closing this descriptor releases none.
    const int log = ::open((std::filesystem::weakly_canonical(file_).string() + "-wal").c_str(),
                           O_RDONLY | O_CLOEXEC);
    const int error = log < 0 || ::fdatasync(log) != 0 ? errno : 0;
    if (log >= 0) ::close(log);
    if (error == 0) return {};
    return fail({Code::Unavailable, "The server's state cannot be saved.", std::strerror(error)});
  }

 private:
  // The caller must hold writer_mutex_.
  Status writeLocked(Access access, const std::function<Status(Transaction&)>& work,
                     bool& is_revised) {
    if (access != writer_access_) {
      RETURN_IF_ERROR(writer_->executeScript(
          access == Access::Write ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
      writer_access_ = access;
    }
    const Deadline asked = std::chrono::steady_clock::now();
    return runTransaction(*writer_, "BEGIN IMMEDIATE", [&](Transaction& writing) -> Status {
      ASSIGN_OR_RETURN(const int64_t before, revisionIn(*writer_));
      lease_.renew(before, asked);
      RETURN_IF_ERROR(work(writing));
      is_revised = access == Access::Write && revisionIn(*writer_).value_or(0) != before;
      return {};
    });
  }

  Result<int64_t> readRevision() {
    ASSIGN_OR_RETURN(auto reader, takeReader());
    auto number = revisionIn(*reader);
    keepReader(std::move(reader));
    return number;
  }

  Result<std::unique_ptr<SqliteConnection>> takeReader() {
    {
      const std::lock_guard lock(readers_mutex_);
      if (!readers_.empty()) {
        auto reader = std::move(readers_.back());
        readers_.pop_back();
        return reader;
      }
    }
    return SqliteConnection::open(file_, SqliteConnection::Mode::ReadOnly);
  }

  void keepReader(std::unique_ptr<SqliteConnection> reader) {
    const std::lock_guard lock(readers_mutex_);
    if (readers_.size() < kMostIdleReaders) readers_.push_back(std::move(reader));
  }

  const Path file_;
  std::mutex writer_mutex_;
  // It closes after the readers, and so checkpoints the log.
  const std::unique_ptr<SqliteConnection> writer_;
  std::optional<Access> writer_access_;
  Checkpointer checkpointer_{*writer_, writer_mutex_};
  ServerPresence servers_{file_};
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<SqliteConnection>> readers_;
  RevisionLease lease_{kLocalLease, [this] { return asStateOutcome(readRevision()); }};
};

Result<std::unique_ptr<Store>> openStateFile(const Path& file) {
  RETURN_IF_ERROR(makePrivateFolder(std::filesystem::absolute(file).parent_path()));
  // SQLite gives its log the permissions of this file.
  if (const int created = ::open(file.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
      created >= 0) {
    ::close(created);
  }
  ASSIGN_OR_RETURN(auto writer, SqliteConnection::open(file, SqliteConnection::Mode::Create));
  RETURN_IF_ERROR(migrate(*writer, file));
  RETURN_IF_ERROR(revisionIn(*writer));
  for (const char* suffix : {"", "-wal", "-shm"})
    closeToOthers(sqlite3_db_filename(writer->handle(), "main") + std::string(suffix));
  return std::unique_ptr<Store>(std::make_unique<SqliteStore>(file, std::move(writer)));
}

}  // namespace

Result<std::unique_ptr<Store>> openSqliteStore(const Path& file) {
  return asStateOutcome(openStateFile(file));
}

}  // namespace postern
