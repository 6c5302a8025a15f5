#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "query/policy/settings.h"
#include "state/store.h"

// Who is an admin: a person who was made one by name, or whose role is in "admin.roles".
namespace postern {

/// What an admin looks after.
struct AdminReach {
  std::string tenant;  ///< Empty for every tenant.

  bool isWhole() const { return tenant.empty(); }
  bool covers(std::string_view other) const { return isWhole() || tenant == other; }
};

/// The account of a caller who is a person; otherwise empty.
std::string accountOfCaller(const Caller& caller);

/// What the person is an admin of, if anything. `settings` are the live ones. It judges the person
/// and not the door: an assistant's token for an admin must be kept out by whoever calls this.
Result<std::optional<AdminReach>> adminReach(Transaction& reading, const Settings& settings,
                                             const Caller& person);

/// Makes the account an admin by name, in place of any earlier such grant.
Status grantAdmin(Transaction& writing, const std::string& account, const AdminReach& reach);

/// Takes back the account's grant and returns it, if there was one.
Result<std::optional<AdminReach>> withdrawAdmin(Transaction& writing, const std::string& account);

}  // namespace postern
