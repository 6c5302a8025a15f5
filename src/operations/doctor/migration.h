#pragma once

#include "base/findings.h"
#include "sources/source.h"

namespace postern {

/// Checks a PostgreSQL source's grants and migration against the live publication. It fails if
/// publish would refuse the source.
Status checkMigrationOfSource(Editor& editor, const Publication& live, Findings& findings);

/// With Supabase, warns of published tables whose policies ask for a second factor. An assistant's
/// session has had none, so it finds them empty.
Status checkSecondFactorPolicies(Transaction& database, const Publication& live,
                                 Findings& findings);

}  // namespace postern
