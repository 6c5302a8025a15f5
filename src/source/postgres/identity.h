#pragma once

#include "base/caller.h"
#include "postgres/statement.h"

namespace postern {

/// Tells the database who is asking, as PostgREST does, until the transaction ends. It sets every
/// value each time, so none is inherited. An empty `role` is the login's own.
PgStatement identityStatement(const Caller& caller, const std::string& role,
                              std::chrono::milliseconds timeout);

}  // namespace postern
