#pragma once

#include "base/findings.h"
#include "query/policy/settings.h"

namespace postern {

/// Checks a Supabase project's dashboard settings, as far as its public API shows them. Signs
/// nobody in, and registers nothing.
void checkSupabase(const Settings& settings, Findings& findings);

}  // namespace postern
