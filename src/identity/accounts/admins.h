#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "query/policy/settings.h"
#include "state/store.h"

// An admin is a person who was appointed by name, or whose role is listed in "admin.roles".
namespace postern {

/// The tenants over which an admin has rights: one, or all.
struct AdminReach {
  std::string tenant;  ///< Empty for every tenant.

  bool isWhole() const { return tenant.empty(); }
  bool covers(std::string_view other) const { return isWhole() || tenant == other; }
};

/// Returns the account of a caller who is a person, and otherwise an empty text.
std::string accountOfCaller(const Caller& caller);

/// Returns the person's reach if they are an admin under the live `settings`. It ignores how they
/// were authenticated, so the calling code must keep out the token of an admin's assistant.
Result<std::optional<AdminReach>> adminReach(Transaction& reading, const Settings& settings,
                                             const Caller& person);

/// Makes the account an admin by name, in place of any earlier such grant.
Status grantAdmin(Transaction& writing, const std::string& account, const AdminReach& reach);

/// Takes back the account's grant and returns it, if there was one.
Result<std::optional<AdminReach>> withdrawAdmin(Transaction& writing, const std::string& account);

}  // namespace postern
