#pragma once

#include <optional>
#include <string>

#include "identity/accounts/user_list.h"
#include "operations/actor.h"
#include "operations/deployment.h"

// Decides who can open /admin: the people who are admins by name, and the holders of a link.
namespace postern {

/// Makes the person an admin of their own tenant or of all, and returns them.
Result<ListedUser> appointAdmin(Deployment& deployment, const Actor& actor,
                                const std::string& account, bool all_tenants);

/// Takes back an appointment, and returns the person as they were. If they had none (`grant` is
/// empty), nothing changes and nothing is recorded. A role may still make them an admin.
Result<ListedUser> dismissAdmin(Deployment& deployment, const Actor& actor,
                                const std::string& account);

/// Returns the secret of a one-time link to /admin for one tenant, or for all if `tenant` is empty.
Result<std::string> createAdminLink(Deployment& deployment, const Actor& actor,
                                    const std::string& tenant);

/// Uses up a link and returns the cookie of its sign-in, or nothing if the link is not valid.
Result<std::optional<std::string>> enterByAdminLink(Store& store, std::string_view secret,
                                                    Time now);

/// Returns the actor whom the cookie of a used link stands for, or nothing if it is not valid.
Result<std::optional<Actor>> actorOfLinkCookie(Transaction& reading, const std::string& cookie,
                                               Time now);

}  // namespace postern
