#pragma once

#include "base/caller.h"
#include "query/policy/settings.h"
#include "state/store.h"

// One surface serves every tenant, so only an admin of every tenant may request or approve a
// change.
namespace postern {

/// Fails as NotAllowed unless the person is an admin of every tenant and is not turned off. Pass
/// the live settings, so that no change can appoint its own approver.
Status checkGlobalAdmin(Transaction& reading, const Settings& settings, const Caller& person);

/// Returns "TENANT/NAME", for the history and the trail.
std::string globalAdminName(const Caller& person);

/// Refuses a reason or a note that is not one line of moderate length.
Status checkReason(std::string_view reason);

}  // namespace postern
