#pragma once

#include <memory>
#include <string>

#include "base/caller.h"
#include "db/postgres/connection.h"
#include "db/postgres/statement.h"
#include "query/policy/settings.h"

// Tells a session of PostgreSQL who is calling, and keeps what one caller leaves in it from
// reaching the next.
namespace postern {

/// Returns the statement that tells the database who is asking, as PostgREST does, until the
/// transaction ends. It sets every value each time, so none is inherited. An empty `role` is the
/// login's own. Without `as_assistant` the claims name no client, as if the person were acting
/// themselves.
PgStatement identityStatement(const Caller& caller, const std::string& role,
                              std::chrono::milliseconds timeout, bool as_assistant = true);

/// Returns the statement that goes back to the login's own rights and to no claims, and puts the
/// proposal tables in the search path.
PgStatement ownRightsStatement(std::chrono::milliseconds timeout);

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
