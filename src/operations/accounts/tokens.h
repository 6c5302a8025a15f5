#pragma once

#include <map>
#include <set>
#include <string>

#include "identity/accounts/switches.h"
#include "operations/actor.h"
#include "operations/deployment.h"

// Ends tokens for good. Removing a person and every kind of revocation take the same two steps:
// `endTokens` in their transaction, and `tellSources` after it has committed.
namespace postern {

/// What `endTokens` ended.
struct Revoked {
  /// The connections of one person whose tokens come from an outside issuer.
  struct Clients {
    std::set<std::string> ids;
    bool and_all_others = false;  ///< The person's clients that only the source knows end too.
  };

  int64_t connections = 0;
  std::map<std::string, std::map<std::string, Clients>> outside;  ///< By tenant and user id.
};

/// Ends the target's codes, tokens and page sessions, whoever issued them. Access keys, API keys
/// and client secrets stay valid. The caller checks the actor's reach and writes the audit record.
Result<Revoked> endTokens(Transaction& writing, const Actor& actor, const IncidentTarget& target);

/// Ends the target's sign-ins to the pages, except the one from which the actor acts.
Status endPageSessions(Transaction& writing, const Actor& actor, const IncidentTarget& target);

/// Marks the ended connections in each tenant's database, because an outside issuer's tokens may
/// also work at the database's own API. A database that cannot be told causes only a warning.
void tellSources(Deployment& deployment, const Revoked& revoked, Time now);

}  // namespace postern
