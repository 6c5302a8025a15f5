#pragma once

#include <string>

#include "admission/alerts/alert_records.h"
#include "audit/search.h"
#include "identity/accounts/switches.h"
#include "operations/accounts/tokens.h"
#include "operations/actor.h"
#include "operations/deployment.h"
#include "query/policy/settings.h"

// What an admin does about an incident: turn something off or on, revoke its tokens, replace the
// signing keys, answer an alert, or search the trail. Each change holds from the next request on. A
// tenant's admin can suspend and revoke the people whom they manage, and revoke their own tenant;
// every other switch or revocation takes an admin of every tenant.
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

enum class AlertAnswer {
  Unpause,  ///< Lifts any pause, and counts afresh.
  Accept,   ///< Also makes the alert's count the norm of its connection.
};

/// Answers the alert with that id, and returns it. An alert beyond the actor's reach is NotFound.
Result<Alert> answerAlert(Deployment& deployment, const Actor& actor, const std::string& id,
                          AlertAnswer answer);

/// Returns the alert whose id is `name`, or the one that paused the user, key or client of that
/// name.
Result<Alert> alertNamed(Transaction& reading, const std::string& name, const std::string& tenant);

/// A search of the audit trail, as someone typed it. An empty field matches every record.
struct TrailQuestion {
  std::string tool;
  std::string client;  ///< An id or a host.
  std::string user;    ///< An id or a name.
  std::string tenant;
  std::string event;
  std::string status;
  std::string since;  ///< A date, an ISO 8601 time, or an age such as "90m", "2h" or "7d".
  std::string until;  ///< Likewise. A date includes its whole day.

  bool needsSettings() const { return !user.empty() || !since.empty() || !until.empty(); }
};

/// Returns the filter for a search. A date, or a time without an offset, is read in the time zone
/// of `settings`. A time that cannot be read is a BadRequest.
Result<AuditFilter> filterFor(Transaction& reading, const Settings& settings,
                              const TrailQuestion& question, Time now);

}  // namespace postern
