#pragma once

#include "base/findings.h"
#include "query/policy/publication.h"

namespace postern {

/// Looks for what would make reads of a PostgreSQL source fail, or come back empty, although its
/// schema is as published. `users` are those who read it. Blocks.
void checkPostgresSource(const std::string& url, const Publication& live,
                         const std::vector<User>& users, Findings& findings);

}  // namespace postern
