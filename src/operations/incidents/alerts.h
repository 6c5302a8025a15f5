#pragma once

#include <string>

#include "admission/alerts/alert_records.h"
#include "operations/actor.h"
#include "operations/deployment.h"

// What an admin does about an alert on unusual activity.
namespace postern {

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

}  // namespace postern
