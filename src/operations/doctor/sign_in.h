#pragma once

#include "base/files.h"
#include "base/findings.h"
#include "base/json.h"
#include "query/policy/settings.h"

// The doctor's checks of how people sign in.
namespace postern {

/// Checks the identity provider that the config names. Adds nothing if the config has a mistake.
void checkSignIn(const Path& folder, Findings& findings);

/// Checks that an MCP client can sign in with what an authorization server's metadata offers.
void checkServerMetadata(const Json& metadata, Findings& findings);

/// Checks a Supabase project's dashboard settings, as far as its public API shows them. It signs
/// nobody in, and registers nothing.
void checkSupabase(const Settings& settings, Findings& findings);

}  // namespace postern
