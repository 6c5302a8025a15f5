#include "source/sqlite/sqlite_source.h"

#include "source/sqlite/reader.h"
#include "source/sqlite/sqlite_editor.h"

namespace postern {
namespace {

constexpr size_t kMostIdleConnections = 48;

}  // namespace

SqliteSource::SqliteSource(Path folder, WorkerPool& workers)
    : folder_(std::move(folder)), workers_(workers) {}

SqliteSource::~SqliteSource() = default;

Async<Status> SqliteSource::read(const Plan& plan, const RowReader& reader) {
  const Deadline deadline = plan.deadlineFromNow();
  const auto job = [&]() -> Status {
    ASSIGN_OR_RETURN(const Path file, fileOf(plan.source()));
    return readNow(file, plan, deadline, reader);
  };
  co_return co_await offload(workers_, plan.caller().subject, job);
}

Status SqliteSource::readNow(const Path& file, const Plan& plan, Deadline deadline,
                             const RowReader& reader) {
  if (std::chrono::steady_clock::now() >= deadline) return fail(Error{Code::Timeout});
  ASSIGN_OR_RETURN(auto connection, take(file));
  Status outcome = connection->read(plan, deadline, reader);
  // A writer that was killed leaves a journal, which only another writer can roll back.
  if (std::error_code error; !outcome && outcome.error().code == Code::Unavailable &&
                             plan.mayHaveWritten() &&
                             std::filesystem::exists(file.string() + "-journal", error) &&
                             std::chrono::steady_clock::now() < deadline &&
                             editSqliteFile(file, std::chrono::milliseconds(plan.limits().query_ms),
                                            [](Editor&) { return Status(); })) {
    outcome = connection->read(plan, deadline, reader);
  }
  keep(std::move(connection));
  return outcome;
}

Status SqliteSource::edit(const Publication& publication, const Caller& caller,
                          const EditWork& work) {
  ASSIGN_OR_RETURN(const Path file, fileOf(publication.sourceOf(caller.tenant)));
  return editSqliteFile(file, std::chrono::milliseconds(publication.settings().limits.query_ms),
                        work);
}

void SqliteSource::closeReplaced() {
  const std::lock_guard lock(mutex_);
  idle_.remove_if([](const auto& connection) { return !connection->isReusable(); });
}

Result<Path> SqliteSource::fileOf(const std::string& url) const {
  auto file = sqlitePath(url, folder_);
  if (file) return file;
  return fail(
      {Code::Unavailable, "The database cannot be opened. Tell its owner.", file.error().message});
}

Result<std::unique_ptr<SqliteReader>> SqliteSource::take(const Path& file) {
  while (true) {
    std::unique_lock lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const auto& one) {
      return one->file().native() == file.native();
    });
    if (found == idle_.end()) break;
    auto connection = std::move(*found);
    idle_.erase(found);
    lock.unlock();
    if (connection->isReusable()) return connection;
  }
  return SqliteReader::open(file);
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
