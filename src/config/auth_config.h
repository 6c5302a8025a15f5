#pragma once

#include "base/files.h"
#include "config/config_node.h"
#include "query/policy/auth_settings.h"

namespace postern {

/// Whether a Supabase API key is one that bypasses row-level security.
bool isSupabaseSecretKey(std::string_view key);

/// Reads the config's "auth". Files that it names are found from `folder`.
AuthSettings readAuthSettings(const ConfigNode& node, const Path& folder);

}  // namespace postern
