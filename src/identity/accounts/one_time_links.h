#pragma once

#include <optional>
#include <string>

#include "identity/accounts/user_list.h"

// Stores the two kinds of link that work once: to /admin, and to a person's access key. Finding a
// link does not use it up, so a chat's preview of it does no harm.
namespace postern {

constexpr std::chrono::minutes kAdminLinkLifetime{15};
constexpr std::chrono::days kInvitationLifetime{7};

/// What a link to /admin, or the sign-in that it becomes, gives its holder.
struct AdminPass {
  AdminReach reach;
  std::string made_by;  ///< Who printed the link, as the trail names them.
  std::string login;    ///< Their system login. It is empty in a link from state format 1.
};

/// Stores a new link, and returns its secret.
Result<std::string> addAdminLink(Transaction& writing, const AdminPass& pass, Time now);

/// Finds an unused link by its secret or, with `is_session`, a used one by its cookie. It returns
/// nothing if the pass has expired or its tenant is off.
Result<std::optional<AdminPass>> findAdminPass(Transaction& reading, std::string_view secret,
                                               bool is_session, Time now);

/// Uses up a link that findAdminPass has found, and returns the cookie of its sign-in.
Result<std::string> redeemAdminLink(Transaction& writing, std::string_view secret, Time now);
Status endAdminPass(Transaction& writing, std::string_view secret);

/// Ends the person's key, connections and earlier invitation, and returns the new link's secret.
Result<std::string> addInvitation(Transaction& writing, const ListedUser& person, Time now);

Status withdrawInvitation(Transaction& writing, const std::string& account);

/// Returns the person whom an unused invitation is for. It returns nothing if the invitation has
/// expired, or the person or their tenant is off.
Result<std::optional<ListedUser>> findInvitation(Transaction& reading, const Settings& settings,
                                                 std::string_view secret, Time now);

}  // namespace postern
