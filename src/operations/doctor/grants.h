#pragma once

#include "base/findings.h"
#include "query/policy/publication.h"
#include "state/store.h"

namespace postern {

/// Warns of published writes that PostgreSQL would refuse for want of a grant, which an assistant
/// is told only as NOT_ALLOWED.
Status checkWriteGrants(Transaction& database, const Publication& live, Findings& findings);

}  // namespace postern
