#pragma once

#include "base/caller.h"
#include "base/time_zone.h"
#include "db/postgres/statement.h"

namespace postern {

/// Returns the statement that tells the database who is asking, as PostgREST does, until the
/// transaction ends. It sets every value each time, so none is inherited. An empty `role` is the
/// login's own. Without `as_assistant` the claims name no client, as if the person were acting
/// themselves.
PgStatement identityStatement(const Caller& caller, const std::string& role,
                              std::chrono::milliseconds timeout, bool as_assistant = true);

/// Returns the statement that sets the session's time zone until the transaction ends.
PgStatement timeZoneStatement(const TimeZone& zone);

/// Returns the statement that goes back to the login's own rights and to no claims, and puts the
/// proposal tables in the search path.
PgStatement ownRightsStatement(std::chrono::milliseconds timeout);

}  // namespace postern
