#pragma once

#include <optional>
#include <string>

#include "identity/accounts/user_list.h"
#include "operations/actor.h"
#include "operations/deployment.h"

// Adds, changes and removes people. A function that takes an `account` refuses a person whom the
// actor does not manage, and the actor's own account.
namespace postern {

/// Says how a new person is added.
struct Enrolment {
  bool new_role = false;  ///< Accepts a role that the config does not name.
  std::string seed;       ///< Derives the key from this, so that a demo can print it again.
};

/// A secret that is shown only once, and the person whom it is for.
struct IssuedSecret {
  User user;
  std::string secret;
};

/// Adds a person at the terminal, and returns their access key. It notifies of anything that would
/// leave them without rows or without a way to sign in.
Result<std::string> addPerson(Deployment& deployment, const Actor& actor, User user,
                              const Enrolment& how = {});

/// Adds a person whose key nobody has seen, and returns the secret of their invitation.
Result<IssuedSecret> invitePerson(Deployment& deployment, const Actor& actor, User user,
                                  const Enrolment& how = {});

/// Ends the person's key, connections and earlier invitation, and returns a new invitation.
Result<IssuedSecret> inviteAgain(Deployment& deployment, const Actor& actor,
                                 const std::string& account);

/// Uses up an invitation and returns the person's access key, or nothing if the invitation is not
/// valid. It takes no actor: holding the secret is the only right that it needs.
Result<std::optional<IssuedSecret>> acceptInvitation(Store& store, std::string_view secret,
                                                     Time now);

/// Ends the person's key and connections, and returns a new key.
Result<IssuedSecret> replaceAccessKey(Deployment& deployment, const Actor& actor,
                                      const std::string& account);

/// Gives the person another role. Their connections end, because they approved the tools of the old
/// role. Returns the person as they were.
Result<ListedUser> changeRole(Deployment& deployment, const Actor& actor,
                              const std::string& account, const std::string& role, bool new_role);

/// Removes the person with their connections and admin right, and returns them as they were. An
/// outside issuer's person can connect again until the issuer stops them.
Result<ListedUser> removePerson(Deployment& deployment, const Actor& actor,
                                const std::string& account);

}  // namespace postern
