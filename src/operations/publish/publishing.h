#pragma once

#include "config/history.h"

// The one gate before every publish and rollback.
namespace postern {

/// Whether the draft may go live now, and if so under whose name: that of its approved change
/// request, if it has one, and otherwise as `wish` says. It is the live surface that says whether
/// an approval is needed, so a change cannot excuse itself. Refuses with NotAllowed.
Result<Attribution> admitDraft(Transaction& reading, const Publication* live, const Draft& draft,
                               Attribution wish);

/// admitDraft and then publishDraft.
Result<PublicationPtr> publishIfAdmitted(Transaction& writing, const Draft& draft,
                                         const Attribution& wish, Time now);

}  // namespace postern
