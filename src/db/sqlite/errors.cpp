#include "db/sqlite/errors.h"

#include <cerrno>
#include <string>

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

}  // namespace postern
