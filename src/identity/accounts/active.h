#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "state/store.h"

// Whether an account is in good standing now. Every credential is judged through these.
namespace postern {

/// The tenant, unless it is unknown or disabled.
Result<std::optional<Tenant>> activeTenant(Transaction& reading, const std::string& id);

/// The account's user as a caller, unless the user was removed or their tenant is disabled.
Result<std::optional<Caller>> activeUser(Transaction& reading, const std::string& account);

/// The account that an access key opens, whatever its tenant's state.
Result<std::optional<std::string>> accountOfKey(Transaction& reading, std::string_view access_key);

/// The key's tenant, subject and id as a caller, unless it is unknown or its tenant is disabled.
Result<std::optional<Caller>> activeApiKey(Transaction& reading, std::string_view key);

/// The same for a pre-registered client that acts for itself.
Result<std::optional<Caller>> activeClient(Transaction& reading, const std::string& id);

}  // namespace postern
