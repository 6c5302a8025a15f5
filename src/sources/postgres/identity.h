#pragma once

#include "base/caller.h"
#include "base/time_zone.h"
#include "db/postgres/statement.h"

namespace postern {

/// Tells the database who is asking, as PostgREST does, until the transaction ends. It sets every
/// value each time, so none is inherited. An empty `role` is the login's own. Without
/// `as_assistant` the claims name no client, as if the person were acting themselves.
PgStatement identityStatement(const Caller& caller, const std::string& role,
                              std::chrono::milliseconds timeout, bool as_assistant = true);

/// Sets the session's time zone until the transaction ends.
PgStatement timeZoneStatement(const TimeZone& zone);

/// Goes back to the login's own rights and to no claims, with the books in the search path.
PgStatement ownRightsStatement(std::chrono::milliseconds timeout);

}  // namespace postern
