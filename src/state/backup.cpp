#include "state/backup.h"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <unistd.h>

#include "base/crypto.h"
#include "db/sqlite/connection.h"
#include "state/migrations.h"

namespace postern {
namespace {

// A state descends from a backup if it has the same audit key, and each node's chain passes through
// the record at which the backup's chain ends.
constexpr const char* kIsContinued = R"(
  SELECT EXISTS (SELECT 1 FROM main.secrets JOIN later.secrets USING (name, value)
                 WHERE name = 'audit')
    AND NOT EXISTS (SELECT 1 FROM main.audit_checkpoints c WHERE NOT EXISTS (
      SELECT 1 FROM later.audit a
      WHERE a.node = c.node AND a.sequence = c.last_sequence AND a.mac = c.last_mac
      UNION ALL SELECT 1 FROM later.audit_checkpoints l
      WHERE l.node = c.node AND l.pruned_sequence >= c.last_sequence)))";

// A credential or a right is restored only if it is valid in both states. Someone who was removed
// could sign in through a provider without a key, so they come back turned off.
constexpr const char* kCarryForward = R"(
  BEGIN;
  DELETE FROM main.audit;
  DELETE FROM main.audit_checkpoints;
  INSERT INTO main.audit SELECT * FROM later.audit;
  INSERT INTO main.audit_checkpoints SELECT * FROM later.audit_checkpoints;
  INSERT OR REPLACE INTO main.secrets SELECT * FROM later.secrets;
  INSERT OR REPLACE INTO main.row_usage SELECT * FROM later.row_usage;
  INSERT OR IGNORE INTO main.switches SELECT * FROM later.switches;
  INSERT OR IGNORE INTO main.pauses SELECT * FROM later.pauses;
  INSERT OR IGNORE INTO main.switches
    SELECT 'user', account, name, tenant, id, unixepoch() * 1000, 'Removed after the backup',
      'restore', 0
    FROM main.users WHERE account NOT IN (SELECT account FROM later.users);
  UPDATE main.tenants SET enabled = 0 WHERE id IN (SELECT id FROM later.tenants WHERE NOT enabled);
  UPDATE main.users SET key_hash = NULL
    WHERE key_hash NOT IN (SELECT key_hash FROM later.users WHERE key_hash IS NOT NULL);
  DELETE FROM main.api_keys WHERE id NOT IN (SELECT id FROM later.api_keys);
  DELETE FROM main.clients WHERE tenant IS NOT NULL AND id NOT IN (SELECT id FROM later.clients);
  DELETE FROM main.admins WHERE (account, tenant) NOT IN (SELECT account, tenant FROM later.admins);
  COMMIT)";

Failure cannotWrite(const Path& file, std::string_view why) {
  return fail(Code::Unavailable, "Cannot write {}: {}.", file.string(), why);
}

Result<std::vector<Value>> firstRow(SqliteConnection& connection, const std::string& sql) {
  ASSIGN_OR_RETURN(auto statement, connection.prepare(sql));
  ASSIGN_OR_RETURN(auto rows, statement.rest());
  return std::move(rows.at(0));
}

Status executeOnFile(SqliteConnection& connection, const std::string& sql, const Path& file) {
  ASSIGN_OR_RETURN(auto statement, connection.prepare(sql));
  const std::string name = std::filesystem::absolute(file).string();
  statement.bind(1, std::string_view(name));
  RETURN_IF_ERROR(statement.step());
  return {};
}

Status syncToDisk(const Path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  if (error != 0) return cannotWrite(path, std::strerror(error));
  return {};
}

Status moveIntoPlace(const Path& from, const Path& to) {
  RETURN_IF_ERROR(syncToDisk(from));
  std::error_code error;
  std::filesystem::rename(from, to, error);
  if (error) return cannotWrite(to, error.message());
  return syncToDisk(std::filesystem::absolute(to).parent_path());
}

Status checkIsSoundState(SqliteConnection& connection, const Path& file) {
  const auto row =
      firstRow(connection,
               "SELECT application_id, user_version, integrity_check FROM "
               "pragma_application_id, pragma_user_version, pragma_integrity_check(1)");
  if (!row || std::get<int64_t>(row->at(0)) != kStateApplicationId) {
    return fail({Code::InvalidArgument, file.string() + " cannot be read as Postern's state.",
                 row ? "" : row.error().detail});
  }
  RETURN_IF_ERROR(checkStateFormat(std::get<int64_t>(row->at(1)), file.string()));
  const auto& verdict = std::get<std::string>(row->at(2));
  if (verdict == "ok") return {};
  return fail({Code::InvalidArgument, file.string() + " is damaged.", verdict});
}

}  // namespace

Status copyState(const Path& from, const Path& to) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(from, ignored))
    return fail(Code::NotFound, "There is no state at {}.", from.string());
  if (std::filesystem::exists(to, ignored))
    return fail(Code::Conflict, "{} exists already. Name a new file.", to.string());
  ASSIGN_OR_RETURN(const auto source,
                   SqliteConnection::open(from, SqliteConnection::Mode::ReadOnly));
  RETURN_IF_ERROR(checkIsSoundState(*source, from));
  RETURN_IF_ERROR(source->executeScript("PRAGMA query_only = 0"));  // The copy is a write.
  const Path draft = to.string() + "." + hex(randomBytes(4));
  const int created = ::open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  if (created < 0) return cannotWrite(to, std::strerror(errno));
  ::close(created);
  Status copied = executeOnFile(*source, "VACUUM INTO ?", draft);
  copied = copied ? moveIntoPlace(draft, to) : cannotWrite(to, copied.error().detail);
  removeState(draft);
  return copied;
}

// Every connection to a file with a write-ahead log holds a lock on it, even if the file is
// damaged.
Status checkStateIsIdle(const Path& file) {
  const int descriptor = ::open(file.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) return {};
  if (descriptor < 0) return cannotWrite(file, std::strerror(errno));
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  ::fcntl(descriptor, F_GETLK, &lock);
  ::close(descriptor);
  if (lock.l_type == F_UNLCK) return {};
  return fail(Code::Conflict, "Process {} is using {}. Stop it first. Nothing was changed.",
              lock.l_pid, file.string());
}

Result<bool> carryForward(const Path& later, const Path& restored) {
  ASSIGN_OR_RETURN(const auto connection,
                   SqliteConnection::open(restored, SqliteConnection::Mode::ReadWrite));
  RETURN_IF_ERROR(executeOnFile(*connection, "ATTACH ? AS later", later));
  ASSIGN_OR_RETURN(const auto continued, firstRow(*connection, kIsContinued));
  if (std::get<int64_t>(continued.at(0)) == 0) return false;
  RETURN_IF_ERROR(connection->executeScript(kCarryForward));
  return true;
}

Status replaceState(const Path& file, const Path& restored, const Path& aside) {
  RETURN_IF_ERROR(checkStateIsIdle(file));
  {  // A copy has a rollback journal, under which readers and writers would wait for each other.
    ASSIGN_OR_RETURN(const auto connection,
                     SqliteConnection::open(restored, SqliteConnection::Mode::ReadWrite));
    RETURN_IF_ERROR(connection->execute("PRAGMA journal_mode = WAL"));
  }
  std::error_code error;
  // The old state is linked and not renamed, since a command that found no state would make a new
  // one.
  if (std::filesystem::exists(file)) std::filesystem::create_hard_link(file, aside, error);
  if (error) std::filesystem::copy_file(file, aside, error);
  for (const char* suffix : {"-wal", "-shm"}) {
    if (!error && std::filesystem::exists(file.string() + suffix))
      std::filesystem::rename(file.string() + suffix, aside.string() + suffix, error);
  }
  if (error) return cannotWrite(aside, error.message());
  return moveIntoPlace(restored, file);
}

void removeState(const Path& file) {
  std::error_code ignored;
  for (const char* suffix : {"", "-journal", "-wal", "-shm"})
    std::filesystem::remove(file.string() + suffix, ignored);
}

}  // namespace postern
