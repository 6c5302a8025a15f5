#pragma once

#include <optional>
#include <string>

#include "identity/accounts/accounts.h"
#include "identity/accounts/user_list.h"
#include "operations/actor.h"
#include "operations/deployment.h"
#include "query/policy/publication.h"

// What an owner or an admin does to people, admins, credentials and tenants.
namespace postern {

// People (people.cpp). A function that takes an `account` refuses a person whom the actor does not
// manage, and the actor's own account.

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

// Admins (admins.cpp). Those who are appointed by name, and the holders of a link, can open /admin.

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
                                                    const Clock& clock);

/// Returns the actor whom the cookie of a used link stands for, or nothing if it is not valid.
Result<std::optional<Actor>> actorOfLinkCookie(Transaction& reading, const std::string& cookie,
                                               const Clock& clock);

// API keys and pre-registered OAuth clients (credentials.cpp). Each belongs to a tenant, and to no
// person. One beyond the actor's reach is NotFound.

/// Returns a new read-only API key. `name` is only a label.
Result<std::string> issueApiKey(Deployment& deployment, const Actor& actor,
                                const std::string& tenant, const std::string& name);

/// Removes the API key with that public id or that secret, and returns its id.
Result<std::string> withdrawApiKey(Deployment& deployment, const Actor& actor,
                                   const std::string& id_or_key);

/// Adds a confidential client. People can sign in through it only if it has `redirect_uris`.
Result<ClientSecret> issueClient(Deployment& deployment, const Actor& actor,
                                 const std::string& tenant, const std::string& name,
                                 const Strings& redirect_uris);

/// Removes a client, whether an owner added it or it registered itself, and ends its tokens.
Status withdrawClient(Deployment& deployment, const Actor& actor, const std::string& id);

// Tenants (tenants.cpp). Turning one off is in incidents/incidents.h.

/// Returns whether the publication keeps tenants apart within one source.
bool allowsSharedTenants(const Publication& publication);

/// Adds a tenant. With an empty `source` it shares the config's. A source of its own is checked and
/// prepared first, and can be given only at the terminal.
Status createTenant(Deployment& deployment, const Actor& actor, const std::string& id,
                    const std::string& source);

/// Restricts a tenant to the assistants that `typed` names, or lifts that if it is "any". Returns
/// the entries as they are stored. A tenant's own admin cannot do this: it is a limit set on them.
Result<Strings> restrictTenantHosts(Deployment& deployment, const Actor& actor,
                                    const std::string& id, const Strings& typed);

}  // namespace postern
