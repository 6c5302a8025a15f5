#pragma once

#include <memory>
#include <string>

#include "db/postgres/connection.h"
#include "query/policy/settings.h"

// Keeps what one caller leaves in a session of PostgreSQL from reaching the next.
namespace postern {

/// What a session of one database could remember past DISCARD ALL.
struct SessionMemory {
  /// The domains, functions, policies and views through which it could, such as "domain mine".
  Strings causes;
  /// It changes whenever one of those kinds of object is made, altered or dropped.
  std::string code_version;
};

/// Reads the catalog. Blocks.
Result<SessionMemory> sessionMemoryOf(PgConnection& connection, Deadline deadline);

/// Connects to a source. Each transaction on the connection is followed by DISCARD ALL, and is the
/// session's last if that could still remember its caller. Blocks.
Result<std::unique_ptr<PgConnection>> openSourceSession(const std::string& url,
                                                        const PostgresSettings& settings,
                                                        Deadline deadline);

}  // namespace postern
