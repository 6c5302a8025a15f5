#include "db/sqlite/errors.h"

#include <cerrno>
#include <string_view>
#include <utility>

#include <sqlite3.h>

namespace postern {
namespace {

// SQLite has one code for all of these causes, so they are told apart by its message.
std::string_view causeOfSqlError(std::string_view words) {
  const auto says = [&](std::string_view phrase) { return words.starts_with(phrase); };
  if (says("no such function") || says("unknown function"))
    return "The database uses an SQL function that only its application has.";
  if (says("no such collation"))
    return "The database uses a collation that only its application has.";
  if (says("no such module") || says("no such tokenizer") || says("unknown tokenizer"))
    return "The database uses a virtual table module or tokenizer that only its application has.";
  if (says("no such"))
    return "A view or trigger of the database names a table or column that is not there.";
  if (says("foreign key mismatch"))
    return "A foreign key of the database points to columns that are not a key.";
  return "The database failed on one of its own values, views or triggers.";
}

Failure cannotOpen(sqlite3* handle, const std::string& detail) {
  switch (sqlite3_system_errno(handle)) {
    case ENOENT:  // It may be in the middle of being replaced.
      return fail({Code::Unavailable, "The database's file is missing. Tell its owner.", detail});
    case EMFILE:
    case ENFILE:
    case ENOMEM:
      return fail({Code::Unavailable, "The server is too busy. Try again shortly.", detail});
    default:
      return sourceFault("Postern may not open the database's file, or its journal.", detail);
  }
}

// Names the missing collation that a step has used, until the check after that step.
thread_local const std::string* used_collation = nullptr;

// Equal bytes are equal under any collation, so only a difference counts as using it.
int compareWithoutCollation(void* name, int left_size, const void* left, int right_size,
                            const void* right) {
  const int order = std::string_view(static_cast<const char*>(left), size_t(left_size))
                        .compare({static_cast<const char*>(right), size_t(right_size)});
  if (order != 0) used_collation = static_cast<const std::string*>(name);
  return order;
}

void defineStandIn(void* /*unused*/, sqlite3* handle, int encoding, const char* name) {
  const auto destroy = [](void* kept) { delete static_cast<std::string*>(kept); };
  auto* kept = new std::string(name);
  if (sqlite3_create_collation_v2(handle, name, encoding, kept, compareWithoutCollation, destroy) !=
      SQLITE_OK)
    destroy(kept);
}

}  // namespace

Failure sqlFailure(const std::string& words) { return sourceFault(causeOfSqlError(words), words); }

Failure lockedFailure(std::string detail) {
  return fail({Code::Unavailable, "The database is locked. Try again shortly.", std::move(detail)});
}

Failure lastSqliteError(sqlite3* handle) {
  const std::string detail = sqlite3_errmsg(handle);
  switch (sqlite3_errcode(handle)) {
    case SQLITE_INTERRUPT:
      return fail({Code::Timeout, "The query ran past its deadline.", detail});
    case SQLITE_TOOBIG:
      return fail(
          {Code::OverLimit, "A value is too large to read. Leave it out of fields.", detail});
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
      return lockedFailure(detail);
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return fail(
          {Code::Unavailable, "The database's disk is full or failing. Tell its owner.", detail});
    case SQLITE_NOMEM:
    case SQLITE_SCHEMA:
      return fail({Code::Unavailable, "The database cannot answer. Try again later.", detail});
    case SQLITE_CANTOPEN:
      return cannotOpen(handle, detail);
    case SQLITE_READONLY:
    case SQLITE_PERM:
      if (sqlite3_extended_errcode(handle) == SQLITE_READONLY_DBMOVED)
        return fail({Code::Unavailable, "The database was just replaced. Try again.", detail});
      return sourceFault("The database's file or folder is read-only to Postern.", detail);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return sourceFault("The database's file is damaged, encrypted or not a database.", detail);
    default:
      return sqlFailure(detail);
  }
}

void tolerateMissingCollations(sqlite3* handle) {
  sqlite3_collation_needed(handle, nullptr, defineStandIn);
  sqlite3_commit_hook(
      handle, [](void* /*unused*/) { return int(used_collation != nullptr); }, nullptr);
}

Status checkNoMissingCollationWasUsed(sqlite3* handle) {
  const std::string* name = std::exchange(used_collation, nullptr);
  if (name == nullptr) return {};
  Failure failure = sqlFailure("no such collation sequence: " + *name);
  if (sqlite3_txn_state(handle, nullptr) == SQLITE_TXN_WRITE)
    sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
  return failure;
}

}  // namespace postern
