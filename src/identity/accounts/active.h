#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "state/store.h"

// Looks up the accounts that are active: they exist, and their tenant is enabled. Every credential
// is checked through these functions, which return nothing for an account that is not active.
namespace postern {

Result<std::optional<Tenant>> activeTenant(Transaction& reading, const std::string& id);

/// Returns the account's user as a caller.
Result<std::optional<Caller>> activeUser(Transaction& reading, const std::string& account);

/// Returns the account that an access key opens, even if its tenant is disabled.
Result<std::optional<std::string>> accountOfKey(Transaction& reading, std::string_view access_key);

/// Returns an API key as a caller, with its tenant, subject and public id.
Result<std::optional<Caller>> activeApiKey(Transaction& reading, std::string_view key);

/// Returns a pre-registered client that acts for itself as a caller.
Result<std::optional<Caller>> activeClient(Transaction& reading, const std::string& id);

}  // namespace postern
