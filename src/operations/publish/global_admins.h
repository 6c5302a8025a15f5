#pragma once

#include "base/caller.h"
#include "query/policy/settings.h"
#include "state/store.h"

// Who may govern. One surface serves every tenant, so it takes an admin of them all.
namespace postern {

/// Refuses, with NotAllowed, anyone else, and a person who is turned off. `settings` are the live
/// ones, so that no change can appoint its own approver.
Status checkGlobalAdmin(Transaction& reading, const Settings& settings, const Caller& person);

/// "TENANT/NAME", for the history and the trail.
std::string globalAdminName(const Caller& person);

/// Refuses a reason or a note that is not one line of moderate length.
Status checkReason(std::string_view reason);

}  // namespace postern
