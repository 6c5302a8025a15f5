#pragma once

#include <string>

#include "identity/accounts/incidents.h"
#include "operations/accounts/tokens.h"
#include "operations/actor.h"
#include "operations/deployment.h"

// What an admin does about an incident: turn something off or on, revoke its tokens, or replace the
// signing keys. Each change holds from the next request on. A tenant's admin can suspend and revoke
// the people whom they manage, and revoke their own tenant; all else takes an admin of every
// tenant.
namespace postern {

/// Names a target by its kind and `IncidentTarget::id`. An unknown one is refused.
struct TargetId {
  TargetKind kind = TargetKind::Everything;
  std::string id;
};

struct IncidentOutcome {
  IncidentTarget target;
  bool was_off = false;     ///< Set by turnOn.
  int64_t connections = 0;  ///< How many were revoked.
};

/// Refuses the target's tokens while it is off, and ends a person's or a tenant's page sessions.
/// With `revokes`, the tokens also end for good, in the same transaction.
Result<IncidentOutcome> turnOff(Deployment& deployment, const Actor& actor, const TargetId& named,
                                bool revokes = false);

/// Lets the target in again. A tenant's own database is first made ready for the live publication.
Result<IncidentOutcome> turnOn(Deployment& deployment, const Actor& actor, const TargetId& named,
                               bool revokes = false);

/// Ends the target's tokens and page sessions for good. It takes any target but a tool.
Result<IncidentOutcome> revokeTokens(Deployment& deployment, const Actor& actor,
                                     const TargetId& named);

/// Replaces every key that Postern signs with, so that what the old ones signed is refused.
Result<IncidentOutcome> rotateSigningKeys(Deployment& deployment, const Actor& actor,
                                          bool revokes = false);

/// Replaces the signing keys, turns everything off and revokes every token, in a state that is
/// being restored. Pass the result to `tellSources` once that state is in place.
Result<Revoked> lockDown(Transaction& writing, const Actor& actor);

}  // namespace postern
