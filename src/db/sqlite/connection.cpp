#include "db/sqlite/connection.h"

#include <array>
#include <mutex>
#include <set>

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/sqlite/errors.h"

namespace postern {
namespace {

constexpr size_t kMostCachedStatements = 128;
constexpr int kBusyMilliseconds = 5000;
constexpr int kLongLogPages = 1000;

// While it is set, it collects the words in double quotes that SQLite takes for strings.
thread_local std::set<std::string>* quoted_strings = nullptr;

// SQLite takes these settings only before its first use, so they are made as the program starts.
[[maybe_unused]] const bool kIsSqliteConfigured = [] {
  void (*hear)(void*, int, const char*) = [](void* /*unused*/, int /*code*/, const char* words) {
    constexpr std::string_view kLead = "double-quoted string literal: ";
    if (quoted_strings != nullptr && std::string_view(words).starts_with(kLead))
      quoted_strings->insert(repairUtf8(words + kLead.size()));
  };
  // Counting memory would take one lock, for all threads, at each allocation.
  return sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) == SQLITE_OK &&
         sqlite3_config(SQLITE_CONFIG_LOG, hear, nullptr) == SQLITE_OK;
}();

// If two connections closed at once, each would leave the write-ahead log for the other to delete.
std::mutex& closingMutexOf(const FileStamp& file) {
  static std::array<std::mutex, 61> mutexes;
  return mutexes.at(file.inode % mutexes.size());
}

// Returns SQLite's own handle on the file. Closing a second descriptor would release all of this
// process's locks on it.
sqlite3_file* mainFileOf(sqlite3* handle) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  return file != nullptr && file->pMethods != nullptr ? file : nullptr;
}

std::string unlockedUriOf(const Path& file) {
  std::string uri = "file://";
  for (const char c : file.native())
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:X}", int(c)) : std::string(1, c);
  return uri + "?immutable=1";
}

const char* startOf(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

SqliteStatement::~SqliteStatement() {
  if (!handle_) return;
  sqlite3_reset(handle_.get());
  sqlite3_clear_bindings(handle_.get());
}

void SqliteStatement::bind(int index, const Cell& value) {
  sqlite3_stmt* statement = handle_.get();
  // NOLINTBEGIN(performance-no-int-to-ptr): SQLITE_TRANSIENT
  std::visit(Overloaded{[&](Null) { sqlite3_bind_null(statement, index); },
                        [&](int64_t integer) { sqlite3_bind_int64(statement, index, integer); },
                        [&](double real) { sqlite3_bind_double(statement, index, real); },
                        [&](std::string_view text) {
                          sqlite3_bind_text64(statement, index, startOf(text), text.size(),
                                              SQLITE_TRANSIENT, SQLITE_UTF8);
                        },
                        [&](BlobView blob) {
                          sqlite3_bind_blob64(statement, index, startOf(blob.bytes),
                                              blob.bytes.size(), SQLITE_TRANSIENT);
                        }},
             value);
  // NOLINTEND(performance-no-int-to-ptr)
}

int SqliteStatement::parameterCount() const { return sqlite3_bind_parameter_count(handle_.get()); }

std::string_view SqliteStatement::parameterName(int index) const {
  const char* name = sqlite3_bind_parameter_name(handle_.get(), index);
  return name == nullptr ? "" : name;
}

Result<bool> SqliteStatement::step() {
  sqlite3* connection = sqlite3_db_handle(handle_.get());
  const int outcome = sqlite3_step(handle_.get());
  RETURN_IF_ERROR(checkNoMissingCollationWasUsed(connection));
  if (outcome == SQLITE_ROW || outcome == SQLITE_DONE) return outcome == SQLITE_ROW;
  return lastSqliteError(connection);
}

Result<std::vector<std::vector<Value>>> SqliteStatement::rest() {
  std::vector<std::vector<Value>> rows;
  while (true) {
    ASSIGN_OR_RETURN(const bool found, step());
    if (!found) return rows;
    auto& values = rows.emplace_back();
    for (int column = 0; column < columnCount(); ++column) values.push_back(copyOf(cell(column)));
  }
}

void SqliteStatement::rewind() { sqlite3_reset(handle_.get()); }

int SqliteStatement::columnCount() const { return sqlite3_column_count(handle_.get()); }

// An unprotected value is safe to read, since only one thread uses a connection at a time.
Cell SqliteStatement::cell(int column) const {
  return cellOf(sqlite3_column_value(handle_.get(), column));
}

Cell cellOf(sqlite3_value* value) {
  const auto bytes = [&](const void* start) {
    return std::string_view(static_cast<const char*>(start), size_t(sqlite3_value_bytes(value)));
  };
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return int64_t{sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
      return sqlite3_value_double(value);
    case SQLITE_TEXT:
      return bytes(sqlite3_value_text(value));
    case SQLITE_BLOB:
      return BlobView{bytes(sqlite3_value_blob(value))};
    default:
      return Null{};
  }
}

Result<std::unique_ptr<SqliteConnection>> SqliteConnection::open(const Path& path, Mode mode) {
  // An absolute path is never read as a URI or as ":memory:".
  const Path file = std::filesystem::absolute(path);
  // The stamp is taken first, so that a change made during the opening is noticed later.
  const FileStamp stamp = FileStamp::of(file);
  // SQLite opens a write-protected file for reading alone.
  ASSIGN_OR_RETURN(
      auto connection,
      openNamed(file, SQLITE_OPEN_READWRITE | (mode == Mode::Create ? SQLITE_OPEN_CREATE : 0)));
  if (connection->wouldLeaveLogBehind()) {
    ASSIGN_OR_RETURN(connection,
                     openNamed(unlockedUriOf(file), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI));
    connection->takes_locks_ = false;
  }
  if (mode == Mode::ReadOnly) RETURN_IF_ERROR(connection->executeScript("PRAGMA query_only = 1"));
  connection->path_ = file;
  connection->stamp_ = stamp == FileStamp() ? FileStamp::of(file) : stamp;
  return connection;
}

Result<std::unique_ptr<SqliteConnection>> SqliteConnection::openNamed(const std::string& name,
                                                                      int flags) {
  sqlite3* handle = nullptr;
  const int outcome = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  auto connection = std::make_unique<SqliteConnection>(handle);
  if (outcome != SQLITE_OK) {
    Error error = lastSqliteError(handle).value();
    error.detail += ": " + name;
    return fail(std::move(error));
  }
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 1, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FKEY, 1, nullptr);
  tolerateMissingCollations(handle);
  // Setting this hook turns SQLite's automatic checkpoints off. See `checkpoint`.
  const auto note_commit = [](void* kept, sqlite3* /*handle*/, const char* /*schema*/, int pages) {
    *static_cast<int*>(kept) = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle, note_commit, &connection->log_pages_);
  connection->waitForLocks(true);
  return connection;
}

// A reader of a file in WAL mode makes the log if there is none. One that may not write could not
// delete it again, and the application might then be unable to write to it.
bool SqliteConnection::wouldLeaveLogBehind() const {
  const Path folder = Path(sqlite3_db_filename(handle_, "main")).parent_path();
  if (sqlite3_db_readonly(handle_, "main") == 0 && ::access(folder.c_str(), W_OK) == 0)
    return false;
  constexpr int kPlaceOfReadVersion = 19;
  constexpr char kVersionWithLog = 2;
  char version = 0;
  if (sqlite3_file* file = mainFileOf(handle_))
    file->pMethods->xRead(file, &version, 1, kPlaceOfReadVersion);
  return version == kVersionWithLog && !hasLog();
}

SqliteConnection::~SqliteConnection() {
  if (log_pages_ >= kLongLogPages && !inTransaction()) {
    sqlite3_progress_handler(handle_, 0, nullptr, nullptr);
    waitForLocks(false);
    (void)checkpoint();  // If it fails, the next to commit tries again.
  }
  statements_.clear();
  const std::lock_guard lock(closingMutexOf(stamp_));
  sqlite3_close_v2(handle_);
}

Result<SqliteStatement> SqliteConnection::prepare(const std::string& sql) {
  const auto cached = statements_.find(sql);
  if (cached != statements_.end() && cached->second.use_count() == 1) {
    return SqliteStatement(cached->second);
  }
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v3(handle_, withStrictNames(sql).c_str(), -1, SQLITE_PREPARE_PERSISTENT,
                         &prepared, nullptr) != SQLITE_OK)
    return lastSqliteError(handle_);
  std::shared_ptr<sqlite3_stmt> statement(prepared, sqlite3_finalize);
  if (statements_.size() == kMostCachedStatements) statements_.clear();
  statements_.emplace(sql, statement);
  return SqliteStatement(std::move(statement));
}

Status SqliteConnection::execute(const std::string& sql) {
  ASSIGN_OR_RETURN(auto statement, prepare(sql));
  RETURN_IF_ERROR(statement.step());
  return {};
}

Status SqliteConnection::executeScript(std::string_view sql) {
  const int outcome = sqlite3_exec(handle_, std::string(sql).c_str(), nullptr, nullptr, nullptr);
  RETURN_IF_ERROR(checkNoMissingCollationWasUsed(handle_));
  if (outcome != SQLITE_OK) return lastSqliteError(handle_);
  return {};
}

void SqliteConnection::waitForLocks(bool waits) {
  sqlite3_busy_timeout(handle_, waits ? kBusyMilliseconds : 0);
}

bool SqliteConnection::inTransaction() const { return sqlite3_get_autocommit(handle_) == 0; }

Strings SqliteConnection::quotedStringsIn(const std::string& sql,
                                          const std::function<void(sqlite3_stmt*)>& inspect) {
  std::set<std::string> found;
  sqlite3_stmt* prepared = nullptr;
  quoted_strings = &found;
  sqlite3_prepare_v2(handle_, sql.c_str(), -1, &prepared, nullptr);
  quoted_strings = nullptr;
  if (inspect && prepared != nullptr) inspect(prepared);
  sqlite3_finalize(prepared);
  return {found.begin(), found.end()};
}

// A connection cannot checkpoint inside its own transaction, so another does while this holds the
// writer's lock.
Status SqliteConnection::checkpoint() {
  ASSIGN_OR_RETURN(const auto other, open(path_, Mode::ReadWrite));
  if (!other->stamp_.isSameFile(stamp_)) return {};
  RETURN_IF_ERROR(executeScript("BEGIN IMMEDIATE"));
  Status outcome = other->executeScript("PRAGMA wal_checkpoint(PASSIVE)");
  RETURN_IF_ERROR(executeScript("ROLLBACK"));
  return outcome;
}

bool SqliteConnection::isCurrent() const {
  return FileStamp::of(path_) == stamp_ && (takes_locks_ || !hasLog());
}

bool SqliteConnection::wasOverwritten() const {
  return !takes_locks_ && FileStamp::of(path_) != stamp_;
}

bool SqliteConnection::hasWriter() const {
  int is_reserved = 0;
  if (sqlite3_file* file = mainFileOf(handle_))
    file->pMethods->xCheckReservedLock(file, &is_reserved);
  return is_reserved != 0;
}

bool SqliteConnection::hasLog() const {
  return ::access((sqlite3_db_filename(handle_, "main") + std::string("-wal")).c_str(), F_OK) == 0;
}

Result<Path> sqlitePath(std::string_view url, const Path& folder) {
  ASSIGN_OR_RETURN(const std::string expanded, expandEnvironment(url));
  std::string_view path = expanded;
  constexpr std::string_view kScheme = "sqlite:";
  if (!path.starts_with(kScheme) || path.size() == kScheme.size()) {
    return fail(Code::InvalidConfig,
                "Write the URL as sqlite:PATH or postgres://USER@HOST/DATABASE.");
  }
  path.remove_prefix(kScheme.size());
  if (path.starts_with("//")) path.remove_prefix(2);
  return (folder / path).lexically_normal();
}

FileStamp FileStamp::of(const Path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return {status.st_dev, status.st_ino, status.st_size,
          int64_t{status.st_ctim.tv_sec} * 1'000'000'000 + status.st_ctim.tv_nsec};
}

}  // namespace postern
