#pragma once

#include <memory>
#include <string>

#include "db/postgres/connection.h"
#include "query/policy/settings.h"

// Keeps what one caller leaves in a session of PostgreSQL from reaching the next.
namespace postern {

/// What a session of one database could remember past DISCARD ALL.
struct SessionMemory {
  /// The domains, functions, policies and views that could cause it to, such as "domain mine".
  Strings causes;
  /// This changes whenever an object of those kinds is created, altered or dropped.
  std::string code_version;
};

/// Searches the database's catalog for such objects. Blocks.
Result<SessionMemory> sessionMemoryOf(PgConnection& connection, Deadline deadline);

/// Connects to a source. Each transaction on the connection is followed by DISCARD ALL. If the
/// session could still remember its caller after that, it is ended. Blocks.
Result<std::unique_ptr<PgConnection>> openSourceSession(const std::string& url,
                                                        const PostgresSettings& settings,
                                                        Deadline deadline);

}  // namespace postern
