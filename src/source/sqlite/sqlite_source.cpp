#include "source/sqlite/sqlite_source.h"

#include "source/sqlite/reader.h"
#include "source/sqlite/sqlite_editor.h"

namespace postern {
namespace {

constexpr size_t kMostIdleConnections = 48;

}  // namespace

SqliteSource::SqliteSource(Path folder) : folder_(std::move(folder)) {}

SqliteSource::~SqliteSource() = default;

Async<Status> SqliteSource::read(const Plan& plan, const RowReader& reader) {
  const Result<const Path*> file = fileOf(plan.source());
  if (!file) co_return fail(file.error());
  if (auto connection = takeIdle(**file)) {
    const bool is_read = connection->readAtOnce(plan, reader);
    keep(std::move(connection));
    if (is_read) co_return Status();
  }
  const Deadline deadline = plan.deadlineFromNow();
  const std::function<Status()> job = [&] { return readNow(**file, plan, deadline, reader); };
  co_return co_await threads_.run(plan.caller(), job);
}

Status SqliteSource::readNow(const Path& file, const Plan& plan, Deadline deadline,
                             const RowReader& reader) {
  if (std::chrono::steady_clock::now() >= deadline) return fail(Error{Code::Timeout});
  std::unique_ptr<SqliteReader> connection = takeIdle(file);
  if (!connection) {
    ASSIGN_OR_RETURN(connection, SqliteReader::open(file));
  }
  Status outcome = connection->read(plan, deadline, reader);
  keep(std::move(connection));
  return outcome;
}

Status SqliteSource::edit(const Publication& publication, const Caller& caller,
                          const EditWork& work) {
  ASSIGN_OR_RETURN(const Path* file, fileOf(publication.sourceOf(caller.tenant)));
  return editSqliteFile(*file, std::chrono::milliseconds(publication.settings().limits.query_ms),
                        work);
}

void SqliteSource::closeReplaced() {
  const std::lock_guard lock(mutex_);
  idle_.remove_if([](const auto& connection) { return !connection->isReusable(); });
}

Result<const Path*> SqliteSource::fileOf(const std::string& url) {
  const std::lock_guard lock(mutex_);
  if (const auto known = files_.find(url); known != files_.end()) return &known->second;
  auto file = sqlitePath(url, folder_);
  if (file) return &(files_[url] = std::move(*file));
  return fail(
      {Code::Unavailable, "The database cannot be opened. Tell its owner.", file.error().message});
}

std::unique_ptr<SqliteReader> SqliteSource::takeIdle(const Path& file) {
  while (true) {
    std::unique_lock lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const auto& one) {
      return one->file().native() == file.native();
    });
    if (found == idle_.end()) return nullptr;
    auto connection = std::move(*found);
    idle_.erase(found);
    lock.unlock();
    if (connection->isReusable()) return connection;
  }
}

void SqliteSource::keep(std::unique_ptr<SqliteReader> connection) {
  std::unique_ptr<SqliteReader> oldest;  // Closed once the lock is released.
  const std::lock_guard lock(mutex_);
  idle_.push_front(std::move(connection));
  if (idle_.size() <= kMostIdleConnections) return;
  oldest = std::move(idle_.back());
  idle_.pop_back();
}

}  // namespace postern
